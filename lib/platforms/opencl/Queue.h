//===- Queue.h - Streams and events -----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_QUEUE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_QUEUE_H

#include "CPU/WorkQueue.h"
#include "platforms/opencl/Loader.h"

namespace streamexecutor::opencl {

using SharedEvent = std::shared_ptr<const OwnedEvent>;

/// An OpenCL event stands for one command, so each record makes a new one.
class Event {
public:
  void set(SharedEvent Marker) {
    std::lock_guard Lock(Mutex);
    Latest = std::move(Marker);
  }
  SharedEvent get() {
    std::lock_guard Lock(Mutex);
    return Latest;
  }
  Expected<bool> query(bool Block);
  /// On the device's clock.
  Expected<cl_ulong> getNanoseconds();

private:
  std::mutex Mutex;
  /// Guarded by Mutex.
  SharedEvent Latest;
};

class Queue {
public:
  explicit Queue(const Target &Where) : Where(Where) {}
  ~Queue();

  Error create();
  Error borrow(void *Native);
  cl_command_queue get() const { return Handle.get(); }

  Error launch(const SE_Launch &Launch);
  Error copy(const SE_Copy &Copy);
  Error fill(const SE_Fill &Fill);
  Error callback(const SE_Callback &Callback);
  /// Returns an event that follows the work so far, which is under way.
  Expected<SharedEvent> mark();
  Error waitFor(const SharedEvent &Marker);
  Error synchronize();

private:
  Error copyBox(const SE_Copy &Copy);
  Error copyRow(const SE_Copy &Copy, size_t From, size_t To);

  const Target &Where;
  OwnedQueue Handle;
  /// Whether the latest marker or wait has failed.
  std::atomic<bool> MayHaveWork{false};
  /// A driver's own threads must not be held up by the user's code.
  cpu::WorkQueue Callbacks;
  /// Keeps callbacks in the same order in both queues.
  std::mutex CallbackMutex;
};

} // namespace streamexecutor::opencl

#endif // STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_QUEUE_H
