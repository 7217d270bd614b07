//===- BounceBuffers.h - Small downloads to pageable memory -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// All of this needs the context current.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_BOUNCEBUFFERS_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_BOUNCEBUFFERS_H

#include "Support/Structs.h"
#include "platforms/cuda/Stream.h"

#include <mutex>
#include <vector>

namespace streamexecutor::cuda {

/// The driver finishes a download to pageable memory before it returns. Doing
/// the same through a pinned buffer takes up to a third less time.
class BounceBuffers {
public:
  static constexpr size_t MaxBytes = 64 << 10;

  static bool suits(const SE_Copy &Copy) {
    return Copy.Direction == SE_COPY_DEVICE_TO_HOST && !isStrided(Copy) &&
           Copy.Extent[0] <= MaxBytes;
  }

  /// Carries out a copy that suits(). Returns false if it is left to the
  /// driver: the memory is pinned, the stream is being captured, or a call has
  /// failed.
  bool tryDownload(Stream &On, const SE_Copy &Copy);

private:
  /// Null if there is no memory for one.
  void *take();

  std::mutex Mutex;
  /// One for each thread that has downloaded at the same time. Guarded by
  /// Mutex.
  std::vector<Owned<void *, &DriverAPI::cuMemFreeHost>> All;
  /// Guarded by Mutex.
  std::vector<void *> Idle;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_BOUNCEBUFFERS_H
