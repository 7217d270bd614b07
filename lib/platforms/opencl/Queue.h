//===- Queue.h - Streams and events -----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_QUEUE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_QUEUE_H

#include "CPU/WorkQueue.h"
#include "platforms/opencl/Buffers.h"
#include "platforms/opencl/Loader.h"
#include "platforms/opencl/NativeQueue.h"
#include "platforms/opencl/Progress.h"
#include "streamexecutor/PlatformTypes.h"

#include <atomic>
#include <memory>
#include <mutex>
#include <thread>

namespace streamexecutor::opencl {

/// An OpenCL event stands for one command, so each record makes a new one.
class Event {
public:
  explicit Event(uint32_t Flags) : IsFence(Flags & SE_EVENT_FENCE) {}

  bool isFence() const { return IsFence; }
  void set(SharedEvent Marker) {
    std::lock_guard Lock(Mutex);
    Latest.swap(Marker);
  }
  SharedEvent get() {
    std::lock_guard Lock(Mutex);
    return Latest;
  }
  Expected<bool> query(bool Block);
  /// On the device's clock.
  Expected<cl_ulong> getNanoseconds();

private:
  const bool IsFence;
  std::mutex Mutex;
  /// Guarded by Mutex.
  SharedEvent Latest;
};

/// A stream. Queueing work on it waits while it is full.
class Queue {
public:
  Queue(const Target &Where, BufferTable &Buffers)
      : Where(Where), Buffers(Buffers) {}
  ~Queue();

  Error create();
  Error borrow(void *Borrowed);
  cl_command_queue get() const { return Native->get(); }
  cl_command_queue lend() {
    Work.share();
    return get();
  }

  Error launch(const SE_Launch &Launch);
  Error copy(const SE_Copy &Copy);
  Error fill(const SE_Fill &Fill);
  Error callback(const SE_Callback &Callback);
  Error record(Event &Recorded);
  Error wait(Event &Awaited);
  Error synchronize();
  Expected<bool> query() { return Work.query(*Native); }

private:
  /// Returns an event that follows the work so far, and flushes that work.
  Expected<SharedEvent> mark();
  Error waitFor(const SharedEvent &Marker);
  /// These take a copy whose sides have been replaced by their views.
  Error copyBox(const SE_Copy &Copy);
  Error copyRow(const SE_Copy &Copy, size_t From, size_t To);
  Error copyRows(const SE_Copy &Copy);

  const Target &Where;
  BufferTable &Buffers;
  std::shared_ptr<NativeQueue> Native;
  Progress Work;
  /// Set if the latest marker or wait failed, in which case the core may
  /// destroy the stream while it has work.
  std::atomic<bool> MayHaveWork{false};
  /// A thread that has called drainQueuesAtExit(). That call reads thread-local
  /// storage, which in a plugin is too slow for every launch.
  std::atomic<std::thread::id> LastLauncher{std::thread::id()};
  /// Runs callbacks, since the user's code must not hold up a driver's threads.
  cpu::WorkQueue Callbacks;
  /// Keeps callbacks in the same order in both queues.
  std::mutex CallbackMutex;
};

} // namespace streamexecutor::opencl

#endif // STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_QUEUE_H
