//===- NativeQueue.h - Pacing the work on a command queue -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_NATIVEQUEUE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_NATIVEQUEUE_H

#include "platforms/opencl/Loader.h"

#include <atomic>
#include <chrono>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

namespace streamexecutor::opencl {

/// A cl_command_queue, with what keeps its producers and its device in step:
/// producers do not run too far ahead, and their commands do not lie unflushed.
/// All streams that wrap one queue share this, since a program may borrow the
/// queue anew for each launch.
class NativeQueue : public std::enable_shared_from_this<NativeQueue> {
public:
  /// Use share().
  explicit NativeQueue(OwnedQueue Handle) : Handle(std::move(Handle)) {}
  ~NativeQueue();

  /// Returns the one object for this queue.
  static std::shared_ptr<NativeQueue> share(OwnedQueue Handle);
  static std::vector<std::shared_ptr<NativeQueue>> listAll();

  cl_command_queue get() const { return Handle.get(); }

  /// Counts a command that is about to be queued, and waits while the queue
  /// is at the limits of CPU/QueueLimits.h. The caller must hold no lock.
  Error admit(size_t ArgumentBytes = 0);

  /// Gives an event that completes after the commands queued so far, and
  /// flushes them.
  Error mark(OwnedEvent &Marker);

  /// Sees that the commands queued so far are flushed, which OpenCL requires
  /// before they are sure to start. The first in a while is flushed at once.
  /// Those that follow closely are flushed together, a little later.
  void flushSoon();

  /// Does the flush that flushSoon() put off, unless another has taken its
  /// place.
  void flushIfDue();

  /// Waits for the commands queued so far.
  cl_int finish();

  /// How many of the program's callbacks are holding up the queue right now.
  std::atomic<unsigned> RunningCallbacks{0};

private:
  using Clock = std::chrono::steady_clock;

  const OwnedQueue Handle;
  /// The bytes that admit() has ever counted.
  std::atomic<uint64_t> AdmittedBytes{0};
  std::atomic<bool> IsFlushDue{false};
  /// Until then, flushSoon() puts flushes off.
  std::atomic<Clock::time_point> BatchEnd{Clock::time_point::min()};
  std::mutex Mutex;
  /// Markers at regular steps of AdmittedBytes, oldest first. Guarded by Mutex.
  std::deque<OwnedEvent> Milestones;
};

} // namespace streamexecutor::opencl

#endif // STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_NATIVEQUEUE_H
