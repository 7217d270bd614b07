//===- Listeners.h - Handing a trace's events to the user -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_OBSERVERS_LISTENERS_H
#define STREAMEXECUTOR_LIB_CORE_OBSERVERS_LISTENERS_H

#include "Core/Base/DeviceImpl.h"
#include "streamexecutor/Trace.h"

#include <condition_variable>
#include <vector>

namespace streamexecutor::detail {

/// Calls listeners with no lock held, and yet never from two threads at once: a
/// thread that finds another calling them leaves its events to the next call.
class ListenerList {
public:
  void add(TraceListener &Listener);
  /// Once this has returned, the listener is not called again.
  void remove(TraceListener &Listener);
  bool isEmpty() const { return Count == 0; }

  /// Keeps an event for deliver(). It may be called under a lock of rank
  /// Tracer.
  void post(Ref<DeviceImpl> Device, TraceEvent Event);

  /// Gives the listeners the events that have been posted. With \p Wait, that
  /// is over on return, even if another thread does it.
  void deliver(bool Wait);

private:
  /// Threads wait for the listeners rather than post more events than this.
  static constexpr size_t MaxUndelivered = 1024;

  struct Report {
    Ref<DeviceImpl> Device;
    TraceEvent Event;
  };

  std::atomic<size_t> Count{0};
  LeafMutex Mutex;
  std::condition_variable_any BatchEnded;
  /// The rest is guarded by Mutex.
  std::vector<TraceListener *> Listeners;
  std::vector<Report> Undelivered;
  uint64_t BatchesBegun = 0, BatchesEnded = 0;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_OBSERVERS_LISTENERS_H
