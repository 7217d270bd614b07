//===- CodePlacementTest.cpp - Where compiled code is mapped --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Fixture.h"

#include <sys/mman.h>
#include <unistd.h>

namespace streamexecutor::conformance {
namespace {

// The CUDA driver leaves such an address space behind. Code reaches its
// constants by 32-bit offsets.
TEST_F(PTXOnCPU, CodeAndItsConstantsStayTogether) {
  auto Map = [](size_t Bytes) {
    return static_cast<char *>(mmap(nullptr, Bytes, PROT_NONE,
                                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                                    -1, 0));
  };
  auto Run = [&] {
    ASSERT_OK(run(""));
    const size_t Page = sysconf(_SC_PAGESIZE), Step = size_t(4) << 30,
                 Holes = 16;
    char *const Reserved = Map(Step * Holes);
    if (Reserved == MAP_FAILED)
      std::exit(2);
    for (size_t Bytes = Step; Bytes >= Page; Bytes /= 2)
      for (int I = 0; I < 256 && Map(Bytes) > Reserved;)
        ++I;
    for (size_t I = 1; I < Holes; ++I)
      munmap(Reserved + I * Step, Page);
    expectResults("mul.lo.u32 %v, %t, %t; xor.b32 %v, %v, 77;",
                  [](unsigned T) { return T * T ^ 77; });
    std::exit(HasFailure());
  };
  EXPECT_EXIT(Run(), testing::ExitedWithCode(0), "");
}

} // namespace
} // namespace streamexecutor::conformance
