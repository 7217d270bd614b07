//===- ManagedMemoryTest.cpp - Memory that both sides address -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CPU/BareStream.h"
#include "platforms/cuda/Fixture.h"
#include "platforms/cuda/KnownRange.h"

namespace streamexecutor::conformance {
namespace {

class CUDAManagedMemory : public CUDABackendTest {
protected:
  bool has(uint64_t Capability) const {
    return Backend->getProperties().Capabilities & Capability;
  }

  void expectKernelUses(void *Memory) {
    uint32_t &Word = *static_cast<uint32_t *>(Memory), One = 1;
    Word = 2;
    void *Parameters[] = {&Memory, &One, &One};
    ASSERT_EQ(launchRaw(loadRaw("step"), RawStream, 1, 0, Parameters),
              CUDA_SUCCESS);
    ASSERT_OK(Driver.cuStreamSynchronize(RawStream));
    EXPECT_EQ(Word, 7U);
  }
};

#define SKIP_WITHOUT_MANAGED_MEMORY()                                          \
  if (!has(SE_CAPABILITY_MANAGED_MEMORY))                                      \
  GTEST_SKIP() << "it needs managed memory"

TEST_F(CUDAManagedMemory, AKernelUsesIt) {
  SKIP_WITHOUT_MANAGED_MEMORY();
  void *Memory = must(Backend->allocate(SE_OBJECT_MANAGED_MEMORY, 4));
  EXPECT_TRUE(must(cuda::findRange(Memory)).IsManaged);
  expectKernelUses(Memory);
  Backend->destroy(SE_OBJECT_MANAGED_MEMORY, Memory);
}

TEST_F(CUDAManagedMemory, AKernelUsesPinnedMemoryToo) {
  if (!has(SE_CAPABILITY_PINNED_ARGUMENTS))
    GTEST_SKIP() << "it needs kernels that use host addresses";
  void *Allocated = must(Backend->allocate(SE_OBJECT_HOST_MEMORY, 4));
  expectKernelUses(Allocated);
  Backend->destroy(SE_OBJECT_HOST_MEMORY, Allocated);

  Words Ordinary(1);
  void *Pin = must(Backend->registerHostMemory(Ordinary.data(), 4));
  expectKernelUses(Ordinary.data());
  Backend->destroy(SE_OBJECT_REGISTRATION, Pin);
}

TEST_F(CUDAManagedMemory, ItIsFreedAndReusedBesideABlockedStream) {
  SKIP_WITHOUT_MANAGED_MEMORY();
  void *First = must(Backend->allocate(SE_OBJECT_MANAGED_MEMORY, 1 << 20));
  BareStream Blocked(*Backend);
  Blocked.hold();
  Backend->destroy(SE_OBJECT_MANAGED_MEMORY, First);
  void *Second = must(Backend->allocate(SE_OBJECT_MANAGED_MEMORY, 1 << 20));
  EXPECT_EQ(Second, First);
  Backend->destroy(SE_OBJECT_MANAGED_MEMORY, Second);
}

TEST_F(CUDAManagedMemory, ASurplusGoesBackOnceNoStreamIsBusy) {
  SKIP_WITHOUT_MANAGED_MEMORY();
  void *Memory = must(Backend->allocate(SE_OBJECT_MANAGED_MEMORY, 65 << 20));
  BareStream Busy(*Backend);
  Busy.hold();
  Backend->destroy(SE_OBJECT_MANAGED_MEMORY, Memory);
  EXPECT_TRUE(must(cuda::findRange(Memory)).IsManaged);
  Busy.release();
  EXPECT_OK(Busy.synchronize());
  EXPECT_FALSE(must(cuda::findRange(Memory)).IsManaged);
}

TEST_F(CUDAManagedMemory, MoreThanTheDeviceHasIsRefused) {
  // If the refusal were lost, a real driver would grant the request.
  SKIP_WITHOUT_FAKE();
  EXPECT_FAILURE(
      Backend->allocate(SE_OBJECT_MANAGED_MEMORY,
                        Backend->getProperties().TotalMemoryBytes + 1),
      OutOfMemory, "has only");
}

} // namespace
} // namespace streamexecutor::conformance
