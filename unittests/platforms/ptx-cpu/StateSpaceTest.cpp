//===- StateSpaceTest.cpp - Addresses and variables in each space ---------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Fixture.h"

namespace streamexecutor::conformance {
namespace {

TEST_F(PTXOnCPU, SmallSpacesTakeAddressesOf32Bits) {
  expectResults(R"(
    .local .u32 few[2]; .reg .u32 %a, %c; .reg .u64 %wide;
    mov.u32 %a, p; ld.param.u64 %p, [%a];
    mov.u32 %a, second; ld.const.u32 %c, [%a+4];
    mov.u32 %a, few; st.local.u32 [%a+4], %t;
    cvt.u64.u32 %wide, %a; cvta.local.u64 %wide, %wide; ld.u32 %v, [%wide+4]; add.u32 %v, %v, %c;)",
                [](unsigned T) { return T + 7; },
                ".const .u32 first[2], second[2] = {1, 7};");
}

TEST_F(PTXOnCPU, SharedVariablesLieInTheOrderOfTheirDeclarations) {
  // The offsets from `outer` are those that ptxas 13.0 gives.
  expectResults(R"(
    .shared .align 2 .b8 tile[200]; .shared .align 8 .b8 flag[8]; .reg .u32 %a, %b;
    mov.u32 %v, flag; mov.u32 %a, tile; mov.u32 %b, outer;
    sub.u32 %v, %v, %b; sub.u32 %a, %a, %b; mad.lo.u32 %v, %a, 1000, %v;)",
                [](unsigned) { return 100 * 1000 + 304; },
                ".shared .align 4 .b8 outer[100], unused[64];");
}

TEST_F(PTXOnCPU, OldModulesShareRegistersAndLocalMemory) {
  const Device Dev = open();
  const auto Out = upload(Dev, std::vector<unsigned>(1));
  const Module M = must(Dev.loadModule(R"(.version 2.0
    .target sm_20
    .reg .u32 %r<2>; .local .f32 half;
    .func fill { add.u32 %r1, %ntid.w, 40; st.local.f32 [half], .05e+1; }
    .entry k(.param .u64 p) {
      .reg .u64 %p; .reg .f32 %f;
      call fill; ld.local.f32 %f, [half]; rcp.rn.f32 %f, %f; cvt.rni.u32.f32 %r0, %f;
      add.u32 %r0, %r0, %r1; ld.param.u64 %p, [p]; st.global.u32 [%p], %r0;
    })"));
  ASSERT_OK(must(Dev.createStream())
                .thenLaunch(1, 1, must(M.getKernel("k")), Out)
                .blockHostUntilDone());
  EXPECT_EQ(download(Dev, Out)[0], 42U);
}

} // namespace
} // namespace streamexecutor::conformance
