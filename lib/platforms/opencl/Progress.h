//===- Progress.h - Whether a queue has work left ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_PROGRESS_H
#define STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_PROGRESS_H

#include "platforms/opencl/NativeQueue.h"

#include <atomic>
#include <memory>
#include <mutex>

namespace streamexecutor::opencl {

using SharedEvent = std::shared_ptr<const OwnedEvent>;

/// Whether \p Marker is complete. With \p Block, waits until it is.
Expected<bool> queryMarker(const OwnedEvent &Marker, bool Block = false);

/// OpenCL can poll an event but not a queue. So this counts a stream's commands
/// and keeps one marker, which it replaces only once that is complete.
class Progress {
public:
  /// Counts a command, once it has been queued or just before a marker is.
  /// Returns the new count.
  uint64_t count() { return ++Queued; }
  uint64_t getCount() const { return Queued; }

  /// Notes that \p Marker follows the first \p Count commands.
  void noteMarker(SharedEvent Marker, uint64_t Count);
  /// Notes that the first \p Count commands have finished.
  void noteFinished(uint64_t Count);
  /// Notes that the program may queue commands itself, which are not counted.
  void share() { IsShared = true; }

  /// Whether \p Queue has no work left.
  Expected<bool> query(NativeQueue &Queue);

private:
  std::atomic<uint64_t> Queued{0};
  std::atomic<bool> IsShared{false};
  std::mutex Mutex;
  /// The rest is guarded by Mutex. The marker may be null.
  SharedEvent Latest;
  /// How many commands precede that marker, and how many have finished.
  uint64_t Marked = 0, Finished = 0;
};

} // namespace streamexecutor::opencl

#endif // STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_PROGRESS_H
