//===- HeapTest.cpp - Freeing memory waits for no stream ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Heap.h"
#include "platforms/cuda/Context.h"
#include "platforms/cuda/Fixture.h"
#include "platforms/cuda/KnownRange.h"

#include <memory>
#include <set>
#include <vector>

namespace streamexecutor::conformance {
namespace {

class CUDAHeap : public CUDATest {
protected:
  /// A heap of each kind.
  static std::vector<std::unique_ptr<cuda::Heap>> openAll() {
    std::vector<std::unique_ptr<cuda::Heap>> Heaps;
    Heaps.push_back(cuda::Heap::openOnHost());
    for (const bool HasPools : {true, false})
      Heaps.push_back(must(cuda::Heap::openOnDevice(0, HasPools)));
    return Heaps;
  }

  /// Allocates more pinned memory than is kept for long, and drops it.
  static void *dropSurplus(const Device &On) {
    return must(On.allocateHostMemory<char>(100 << 20)).getPointer();
  }

  static bool isAllocated(const void *Address) {
    return must(cuda::findRange(Address)).Bytes;
  }
};

TEST_F(CUDAHeap, MemoryComesAndGoesBesideABlockedStream) {
  const auto Heaps = openAll();
  const Gate Closed(S);
  for (const auto &Each : Heaps)
    for (int I = 0; I < 100; ++I) {
      void *Address = must(Each->allocate(1 << 20));
      EXPECT_EQ(cuda::toDevicePointer(Address) % 256, 0U);
      Each->free(Address);
    }
}

TEST_F(CUDAHeap, AWaitThatFreesPinnedMemoryIgnoresOtherStreams) {
  const auto Data = upload(*Dev, Words(64));
  Stream Other = must(Dev->createStream());
  const Gate Closed(Other);
  {
    auto Pinned = must(Dev->allocateHostMemory<uint32_t>(25 << 20));
    S.thenCopyD2H(Data, Pinned, 64);
  }
  EXPECT_OK(S.blockHostUntilDone());
}

TEST_F(CUDAHeap, ASurplusGoesBackOnceNoStreamIsBusy) {
  const OwnContext Other;
  const Device Fresh = must(cuda::borrowContext(Other.get()));
  Stream Busy = must(Fresh.createStream()), Idle = must(Fresh.createStream());
  EXPECT_FALSE(isAllocated(dropSurplus(Fresh)));

  Gate Closed(Busy);
  void *Kept = dropSurplus(Fresh);
  EXPECT_OK(Idle.blockHostUntilDone());
  EXPECT_TRUE(isAllocated(Kept));
  Closed.open();
  EXPECT_OK(Busy.blockHostUntilDone());
  EXPECT_FALSE(isAllocated(Kept));
}

TEST_F(CUDAHeap, ASurplusBesideALentStreamGoesBackAtALoad) {
  void *Kept = dropSurplus(*Dev);
  EXPECT_TRUE(isAllocated(Kept));
  EXPECT_OK(Dev->loadModule(makePTX("")));
  EXPECT_FALSE(isAllocated(Kept));
}

TEST_F(CUDAHeap, WhatIsKeptIsBounded) {
  const auto Host = cuda::Heap::openOnHost();
  std::set<void *> Seen;
  for (size_t MiB = 40; MiB < 48; ++MiB) {
    void *Address = must(Host->allocate(MiB << 20));
    Seen.insert(Address);
    Host->free(Address);
  }
  std::set<CUdeviceptr> Live;
  for (void *Address : Seen)
    if (isAllocated(Address))
      Live.insert(must(cuda::findRange(Address)).Begin);
  EXPECT_LE(Live.size(), 2U);
}

TEST_F(CUDAHeap, WhatIsKeptGoesBeforeAnAllocationFails) {
  SKIP_WITHOUT_FAKE();
  const auto Recycling = must(cuda::Heap::openOnDevice(0, /*HasPools=*/false));
  Recycling->free(must(Recycling->allocate(60 << 20)));
  Recycling->free(must(
      Recycling->allocate(Dev->getProperties().TotalMemoryBytes - (50 << 20))));
  EXPECT_FAILURE(Recycling->allocate(size_t(1) << 40), OutOfMemory,
                 "cuMemAlloc");
}

TEST_F(CUDAHeap, PinnedMemoryIsWhatOtherLibrariesExpect) {
  SKIP_ON_FAKE();
  auto Pinned = must(Dev->allocateHostMemory<uint32_t>(1));
  const OwnContext Other;
  for (CUcontext User : {getCurrentContext(), Other.get()}) {
    const cuda::ContextScope Scope(User);
    CUdeviceptr Mapped = 0;
    EXPECT_EQ(SE_DRIVER(cuMemHostGetDevicePointer,
                        3020)(&Mapped, Pinned.getPointer(), 0),
              CUDA_SUCCESS);
    EXPECT_EQ(cuda::toHandle(Mapped), Pinned.getPointer());
    *Pinned.getPointer() = 0;
    EXPECT_OK(Driver.cuMemsetD32Async(Mapped, 9, 1, CU_STREAM_LEGACY));
    EXPECT_OK(Driver.cuStreamSynchronize(CU_STREAM_LEGACY));
    EXPECT_EQ(*Pinned.getPointer(), 9U);
  }
}

} // namespace
} // namespace streamexecutor::conformance
