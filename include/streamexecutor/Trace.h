//===- Trace.h - A timeline of all streams' work ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_TRACE_H
#define STREAMEXECUTOR_TRACE_H

#include "streamexecutor/Error.h"
#include "streamexecutor/LaunchDimensions.h"

#include <chrono>
#include <string>

namespace streamexecutor {

/// One finished piece of work.
struct TraceEvent {
  /// A replay of a native graph is one event.
  enum KindTy { Launch, Copy, Fill, Callback, Replay };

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
  virtual ~TraceListener();

  /// Calls never overlap, and come from any thread, some time after the work is
  /// done. As in a callback, the device may not be used from here.
  virtual void onEvent(const TraceEvent &Event) = 0;
};

/// Traces work that is queued from now on. \p Listener must live until it has
/// been removed.
Error addTraceListener(TraceListener &Listener,
                       SourceLocation Where = SourceLocation::current());

/// Flushes, and then stops calling \p Listener.
Error removeTraceListener(TraceListener &Listener,
                          SourceLocation Where = SourceLocation::current());

/// Waits for the work traced so far, and gives its events to the listeners.
Error flushTrace(SourceLocation Where = SourceLocation::current());

/// Starts to write a trace that Perfetto opens. It ends at stopTrace(), or at
/// exit. Setting SE_TRACE to a path does the same from the first stream on.
Error startTrace(llvm::StringRef Path,
                 SourceLocation Where = SourceLocation::current());
Error stopTrace(SourceLocation Where = SourceLocation::current());

} // namespace streamexecutor

#endif // STREAMEXECUTOR_TRACE_H
