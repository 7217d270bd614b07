//===- StreamPool.h - Idle streams, kept for reuse --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_STREAMPOOL_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_STREAMPOOL_H

#include "platforms/cuda/Driver.h"
#include "llvm/ADT/SmallVector.h"

#include <mutex>
#include <vector>

namespace streamexecutor::cuda {

/// Makes a context's streams, and keeps a few of each priority once they are
/// idle. Keeping a stream and taking it again make no driver call.
class StreamPool {
public:
  static constexpr size_t MaxPerPriority = 16;

  /// This must precede all else.
  Error open(CUcontext Owner);
  /// Destroys the streams that are kept. Needs the context current.
  void close() { Idle.clear(); }

  /// The priority in the context's range that is nearest to \p Priority.
  int clamp(int Priority) const;

  /// Gives a stream that was kept, or else a new one. \p Priority is clamped.
  Expected<OwnedStream> take(int Priority);
  /// Keeps \p Finished or, if there is no room, destroys it. It must have no
  /// work, and no user outside the platform.
  void give(OwnedStream Finished, int Priority);

private:
  using StreamList = llvm::SmallVector<OwnedStream, MaxPerPriority>;

  StreamList &getIdle(int Priority);

  CUcontext Context = nullptr;
  /// The most urgent priority is the lowest number.
  int Lowest = 0, Highest = 0;
  std::mutex Mutex;
  /// A list for each priority, from Lowest up. Guarded by Mutex.
  std::vector<StreamList> Idle;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_STREAMPOOL_H
