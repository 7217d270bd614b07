//===- BounceBuffers.cpp - Small downloads to pageable memory -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/BounceBuffers.h"
#include "platforms/cuda/KnownRange.h"

#include <cassert>
#include <cstring>
#include <shared_mutex>

namespace streamexecutor::cuda {

void *BounceBuffers::take() {
  if (std::lock_guard Lock(Mutex); !Idle.empty()) {
    void *Buffer = Idle.back();
    Idle.pop_back();
    return Buffer;
  }
  void *Buffer = nullptr;
  if (Driver.cuMemHostAlloc.Raw(&Buffer, MaxBytes, 0) != CUDA_SUCCESS)
    return nullptr;
  std::lock_guard Lock(Mutex);
  All.emplace_back().reset(Buffer);
  return Buffer;
}

bool BounceBuffers::tryDownload(Stream &On, const SE_Copy &Copy) {
  assert(suits(Copy) && "the copy does not fit a bounce buffer");
  if (On.isDefault())
    return false;
  const auto Known =
      llvm::expectedToOptional(findRange(Copy.Destination.Handle));
  if (!Known || Known->Bytes)
    return false;
  const auto IsCapturing = llvm::expectedToOptional(On.isCapturing());
  void *Buffer = IsCapturing && !*IsCapturing ? take() : nullptr;
  if (!Buffer)
    return false;

  std::shared_lock Submitting(On.getLock());
  const bool IsQueued =
      Driver.cuMemcpyDtoHAsync.Raw(Buffer, toDevicePointer(Copy.Source.Handle),
                                   Copy.Extent[0], On.get()) == CUDA_SUCCESS;
  Submitting.unlock();
  if (IsQueued) {
    // After a failed wait the device may yet write the buffer, so it is not
    // used again.
    if (Driver.cuStreamSynchronize.Raw(On.get()) != CUDA_SUCCESS)
      return false;
    std::memcpy(Copy.Destination.Handle, Buffer, Copy.Extent[0]);
  }
  std::lock_guard Lock(Mutex);
  Idle.push_back(Buffer);
  return IsQueued;
}

} // namespace streamexecutor::cuda
