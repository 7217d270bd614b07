//===- Trace.h - Tracing --------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_C_TRACE_H
#define STREAMEXECUTOR_C_TRACE_H

#include "streamexecutor-c/Base.h"

SE_BEGIN_C

enum {
  SE_TRACE_LAUNCH = 0,
  SE_TRACE_COPY = 1,
  SE_TRACE_FILL = 2,
  SE_TRACE_CALLBACK = 3,
  SE_TRACE_REPLAY = 4,
  SE_TRACE_NATIVE = 5
};

/// One finished piece of work. It is valid during the listener's call.
typedef struct se_trace_event {
  size_t struct_size;
  /// An SE_TRACE_* value.
  uint32_t kind;
  /// A kernel's demangled name, or such as "copy to device".
  const char *name;
  const char *device_name;
  /// Unique in the process. Zero stands for a device's synchronous copies.
  uint64_t stream_id;
  /// The device's own times, moved onto CLOCK_MONOTONIC.
  int64_t start_nanoseconds;
  int64_t duration_nanoseconds;
  uint32_t grid[3], block[3];
  /// The bytes copied or filled, or a launch's shared bytes.
  size_t bytes;
  /// Null if it is not known.
  const char *file;
  uint32_t line;
} se_trace_event;

/// Traces work that is queued from now on. Calls of listeners never overlap,
/// and come from any thread. They may not use a device. The context tells
/// listeners apart.
SE_API se_error *se_trace_add_listener(
    void (*listener)(void *context, const se_trace_event *event),
    void *context);

/// Flushes, and then stops calling the listener of this context.
SE_API se_error *se_trace_remove_listener(void *context);

/// Waits for the work traced so far, and gives its events to the listeners.
SE_API se_error *se_trace_flush(void);

/// Starts to write a trace that Perfetto opens. It ends at se_trace_stop(), or
/// at exit.
SE_API se_error *se_trace_start(const char *path);
SE_API se_error *se_trace_stop(void);

SE_END_C

#endif // STREAMEXECUTOR_C_TRACE_H
