//===- CheckCommandTest.cpp - Asking before a launch ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CPU/BareKernel.h"
#include "platforms/ptx-cpu/Fixture.h"

#include <cstdint>
#include <cstdio>
#include <fstream>
#include <string>

namespace streamexecutor::conformance {
namespace {

size_t getExecutableBytes() {
  std::ifstream Maps("/proc/self/maps");
  size_t Total = 0;
  for (std::string Line; std::getline(Maps, Line);) {
    size_t Begin = 0, End = 0;
    char Rights[5] = {};
    if (std::sscanf(Line.c_str(), "%zx-%zx %4s", &Begin, &End, Rights) == 3 &&
        Rights[2] == 'x')
      Total += End - Begin;
  }
  return Total;
}

// Compiling is the one step of a launch that can fail, so the check must do it.
TEST_F(PTXOnCPU, CheckingALaunchCompilesItAndRunsNothing) {
  BareKernel K(open().getPlatformDevice(), SE_IMAGE_PTX,
               makePTX(".entry k(.param .u64 p) { .reg .u64 %p; ld.param.u64 "
                       "%p, [p]; red.add.u32 [%p], 1; }"));
  uint32_t Count = 0;
  const SE_Memory Memory = {&Count, 0, sizeof(Count)};
  K.pass(Memory);
  const size_t Before = getExecutableBytes();
  EXPECT_OK(K.check());
  EXPECT_GT(getExecutableBytes(), Before);
  EXPECT_OK(K.run());
  EXPECT_EQ(Count, 1U);
}

} // namespace
} // namespace streamexecutor::conformance
