//===- MemoryKindTest.cpp - The memory that a kernel may use --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CPU/BareKernel.h"
#include "platforms/ptx-cpu/Fixture.h"

namespace streamexecutor::conformance {
namespace {

TEST_F(PTXOnCPU, CheckedModeAcceptsManagedAndPinnedMemoryWhileItLasts) {
  expectInFreshProcess([] {
    setenv("SE_PTX_CPU_CHECKED", "1", 1);
    PlatformDevice &Backend = open().getPlatformDevice();
    BareKernel K(Backend, SE_IMAGE_PTX,
                 makePTX(".entry k(.param .u64 p) { .reg .u64 %p; "
                         "ld.param.u64 %p, [p]; st.global.u32 [%p], 7; }"));
    void *Address = nullptr;
    K.pass(Address);
    for (const SE_ObjectKind Kind :
         {SE_OBJECT_MANAGED_MEMORY, SE_OBJECT_HOST_MEMORY}) {
      Address = must(Backend.allocate(Kind, 4));
      EXPECT_OK(K.run());
      EXPECT_EQ(*static_cast<int *>(Address), 7);
      Backend.destroy(Kind, Address);
    }

    int Ordinary = 0;
    Address = &Ordinary;
    void *Pin = must(Backend.registerHostMemory(Address, 4));
    EXPECT_OK(K.run());
    EXPECT_EQ(Ordinary, 7);
    Backend.destroy(SE_OBJECT_REGISTRATION, Pin);
    EXPECT_FAILURE(K.run(), DeviceLost, "out of bounds");
  });
}

TEST_F(PTXOnCPU, AKernelsFrameIsItsLocalMemory) {
  const BareKernel K(open().getPlatformDevice(), SE_IMAGE_PTX,
                     makePTX(".entry k() { .local .u32 few[64]; .reg .u32 %t; "
                             "mov.u32 %t, %tid.x; st.local.u32 few[%t], 1; }"));
  EXPECT_EQ(K.Info.LocalBytesPerThread, 256U);
}

} // namespace
} // namespace streamexecutor::conformance
