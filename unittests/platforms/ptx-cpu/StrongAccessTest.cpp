//===- StrongAccessTest.cpp - What other blocks may see -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Fixture.h"
#include "llvm/Support/FormatVariadic.h"

namespace streamexecutor::conformance {
namespace {

TEST_F(PTXOnCPU, AStrongAccessOfUpTo16BytesIsNeverTorn) {
  const Device Dev = open();
  const std::pair<const char *, const char *> Accesses[] = {
      {"st.relaxed.gpu.v2.u32 [%p], {%i, %i};",
       "ld.relaxed.gpu.v2.u32 {%a, %b}, [%p];"},
      {"st.volatile.v4.u32 [%p], {%i, %i, %i, %i};",
       "ld.volatile.v4.u32 {%a, _, _, %b}, [%p];"},
      {"mov.b64 %x, {%i, %i}; mov.b128 %all, {%x, %x}; st.relaxed.gpu.b128 "
       "[%p], %all;",
       "ld.relaxed.gpu.b128 %all, [%p]; mov.b128 {%x, %y}, %all; cvt.u32.u64 "
       "%a, %x; cvt.u32.u64 %b, %y;"}};
  for (const auto &[Store, Load] : Accesses) {
    const auto Words = upload(Dev, std::vector<unsigned>(5));
    // Block 0 stores equal words, and block 1 counts the loads whose ends
    // differ.
    const std::string Body = llvm::formatv(
        R"(.reg .u32 %i, %a, %b; .reg .b64 %x, %y; .reg .b128 %all; mov.u32 %i, 0; mov.u32 %v, %ctaid.x;
        again: add.u32 %i, %i, 1; setp.ne.u32 %q, %v, 0; @%q bra read; {0} bra next;
        read: {1} setp.ne.u32 %q, %a, %b; @%q red.add.u32 [%p+16], 1;
        next: setp.lt.u32 %q, %i, 200000; @%q bra again;)",
        Store, Load);
    ASSERT_OK(must(Dev.createStream())
                  .thenLaunch(1, 2, must(load(Body)), Words)
                  .blockHostUntilDone());
    const std::vector<unsigned> Found = download(Dev, Words);
    EXPECT_EQ(Found[0], 200000U);
    EXPECT_EQ(Found[4], 0U) << Load;
  }
}

TEST_F(PTXOnCPU, EachLaunchHasAGridIdOfItsOwn) {
  const Device Dev = open();
  const DynamicKernel K = must(load("mov.u32 %v, %gridid; st.u32 [%p], %v;"));
  const auto Ids = upload(Dev, std::vector<unsigned>(2));
  ASSERT_OK(must(Dev.createStream())
                .thenLaunch(1, 1, K, Ids)
                .thenLaunch(1, 1, K, Ids.asSlice().slice(1))
                .blockHostUntilDone());
  const std::vector<unsigned> Found = download(Dev, Ids);
  EXPECT_LT(Found[0], Found[1]);
}

} // namespace
} // namespace streamexecutor::conformance
