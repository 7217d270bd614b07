//===- Trace.h - A timeline of all streams' work ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_TRACE_H
#define STREAMEXECUTOR_TRACE_H

#include "streamexecutor-c/Trace.h"
#include "streamexecutor/LaunchDimensions.h"
#include "streamexecutor/detail/Counted.h"

#include <chrono>
#include <string>

namespace streamexecutor {

/// One finished piece of work.
struct TraceEvent {
  /// A replay of a native graph is one event.
  enum KindTy {
    Launch = SE_TRACE_LAUNCH,
    Copy = SE_TRACE_COPY,
    Fill = SE_TRACE_FILL,
    Callback = SE_TRACE_CALLBACK,
    Replay = SE_TRACE_REPLAY,
    Native = SE_TRACE_NATIVE
  };

  KindTy Kind = Launch;
  /// A kernel's demangled name, or such as "copy to device".
  std::string Name;
  /// Such as "cuda device 0 (NVIDIA H200)".
  std::string DeviceName;
  /// Unique in the process. Zero stands for a device's synchronous copies.
  uint64_t StreamId = 0;
  /// The device's own times, moved onto the host's clock.
  std::chrono::steady_clock::time_point Start;
  std::chrono::nanoseconds Duration{};
  GridDimensions Grid;
  BlockDimensions Block;
  /// The bytes copied or filled, or a launch's shared bytes.
  size_t Bytes = 0;
  SourceLocation Location;
};

class TraceListener {
public:
  virtual ~TraceListener() = default;

  /// Calls never overlap, and come from any thread, some time after the work is
  /// done. As in a callback, the device may not be used from here.
  virtual void onEvent(const TraceEvent &Event) = 0;
};

/// Traces work that is queued from now on. \p Listener must live until it has
/// been removed.
inline Error
addTraceListener(TraceListener &Listener,
                 SourceLocation Where = SourceLocation::current()) {
  auto Forward = [](void *To, const se_trace_event *Event) {
    using std::chrono::nanoseconds;
    static_cast<TraceListener *>(To)->onEvent(
        {TraceEvent::KindTy(Event->kind),
         Event->name,
         Event->device_name,
         Event->stream_id,
         std::chrono::steady_clock::time_point(
             nanoseconds(Event->start_nanoseconds)),
         nanoseconds(Event->duration_nanoseconds),
         {Event->grid[0], Event->grid[1], Event->grid[2]},
         {Event->block[0], Event->block[1], Event->block[2]},
         Event->bytes,
         {Event->file, Event->line}});
  };
  return detail::importError(se_trace_add_listener(Forward, &Listener),
                             "addTraceListener", Where);
}

/// Flushes, and then stops calling \p Listener.
inline Error
removeTraceListener(TraceListener &Listener,
                    SourceLocation Where = SourceLocation::current()) {
  return detail::importError(se_trace_remove_listener(&Listener),
                             "removeTraceListener", Where);
}

/// Waits for the work traced so far, and gives its events to the listeners.
inline Error flushTrace(SourceLocation Where = SourceLocation::current()) {
  return detail::importError(se_trace_flush(), "flushTrace", Where);
}

/// Starts to write a trace that Perfetto opens. It ends at stopTrace(), or at
/// exit. Setting SE_TRACE to a path does the same from the first stream on.
inline Error startTrace(llvm::StringRef Path,
                        SourceLocation Where = SourceLocation::current()) {
  return detail::importError(se_trace_start(detail::toCString(Path).c_str()),
                             "startTrace", Where);
}

inline Error stopTrace(SourceLocation Where = SourceLocation::current()) {
  return detail::importError(se_trace_stop(), "stopTrace", Where);
}

} // namespace streamexecutor

#endif // STREAMEXECUTOR_TRACE_H
