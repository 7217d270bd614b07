//===- DLPackTest.cpp - Pinned and managed tensors ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#if __has_include(<dlpack/dlpack.h>)

#include "streamexecutor/DLPack.h"
#include "platforms/cuda/Fixture.h"

#include <algorithm>

namespace streamexecutor::conformance {
namespace {

class CUDADLPack : public CUDATest {
protected:
  static constexpr size_t Count = 4;

  /// Describes \p Data as a tensor, which lives until the next call.
  DLManagedTensor *makeTensor(void *Data, DLDevice Place) {
    Tensor.dl_tensor = {Data, Place, 1, {kDLUInt, 32, 1}, &Extent, nullptr, 0};
    return &Tensor;
  }

  /// Gives each kind of work a tensor in \p Data, which the host can also read.
  void checkWorkOn(const Device &User, uint32_t *Data, DLDeviceType Type) {
    SCOPED_TRACE(User.getName());
    const auto K = must(User.createKernel<Step>(getSpec("step")));
    const auto Memory =
        must(fromDLPack<uint32_t>(User, makeTensor(Data, {Type, 0})));
    Stream Queue = must(User.createStream());

    std::fill_n(Data, Count, 1);
    ASSERT_OK(User.synchronousCopyH2D({2}, Memory, 1));
    ASSERT_OK(Queue.thenFill(Memory.asSlice().slice(3), 3)
                  .thenLaunch(Count, 1, K, Memory, Count, 1)
                  .blockHostUntilDone());
    EXPECT_EQ(Words(Data, Data + Count), (Words{7, 4, 4, 10}));

    const auto Own = must(User.allocateDeviceMemory<uint32_t>(Count));
    Graph G;
    ASSERT_OK(Queue.thenReplay(G, [&](Stream &Body) {
      Body.thenCopyD2D(Memory, Own)
          .thenFill(Memory, 0)
          .thenCopyD2D(Own, Memory, CopyShape({1, 2}, {3}, {2}));
    }));
    EXPECT_EQ(download(User, Memory), (Words{7, 0, 10, 0}));
  }

  /// The same on each GPU, and on the host.
  void checkWorkEverywhere(uint32_t *Data, DLDeviceType Type) {
    for (const char *Name : {"cuda", "host"}) {
      Platform &P = *must(PlatformManager::getPlatformByName(Name));
      for (size_t I = 0; I < P.getDeviceCount(); ++I)
        checkWorkOn(must(P.getDevice(I)), Data, Type);
    }
  }

private:
  int64_t Extent = Count;
  DLManagedTensor Tensor = {};
};

TEST_F(CUDADLPack, PinnedTensorServesEveryDevice) {
  auto Pinned = must(Dev->allocateHostMemory<uint32_t>(Count));
  checkWorkEverywhere(Pinned.getPointer(), kDLCUDAHost);
}

TEST_F(CUDADLPack, ManagedTensorServesEveryDevice) {
  const auto Allocate = SE_DRIVER(cuMemAllocManaged, 6000);
  if (!Allocate)
    GTEST_SKIP() << "this driver has no managed memory";
  CUdeviceptr Address = 0;
  ASSERT_EQ(Allocate(&Address, Count * sizeof(uint32_t), CU_MEM_ATTACH_GLOBAL),
            CUDA_SUCCESS);
  checkWorkEverywhere(reinterpret_cast<uint32_t *>(Address), kDLCUDAManaged);
  EXPECT_OK(Driver.cuMemFree(Address));
}

TEST_F(CUDADLPack, MemoryThatTheGPUCannotReachIsRefused) {
  uint32_t Ordinary[Count] = {};
  for (const DLDeviceType Type : {kDLCUDAHost, kDLCUDAManaged})
    EXPECT_FAILURE(fromDLPack<uint32_t>(*Dev, makeTensor(Ordinary, {Type, 0})),
                   InvalidArgument, "not an address");
  for (const DLDevice Place :
       {DLDevice{kDLCPU, 0}, {kDLROCMHost, 0}, {kDLCUDA, 1}})
    EXPECT_FAILURE(fromDLPack<uint32_t>(*Dev, makeTensor(Ordinary, Place)),
                   DeviceMismatch, "the tensor is on");
}

} // namespace
} // namespace streamexecutor::conformance

#endif
