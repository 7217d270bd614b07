//===- Base.h - Handles and errors ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_C_BASE_H
#define STREAMEXECUTOR_C_BASE_H

#include "streamexecutor/PlatformTypes.h"

#include <stdbool.h>

#ifdef __cplusplus
#define SE_BEGIN_C extern "C" {
#define SE_END_C }
#else
#define SE_BEGIN_C
#define SE_END_C
#endif

#if __has_attribute(noplt)
#define SE_API __attribute__((visibility("default"), noplt))
#else
#define SE_API __attribute__((visibility("default")))
#endif

SE_BEGIN_C

typedef struct se_argument_list se_argument_list;
typedef struct se_buffer se_buffer;
typedef struct se_device se_device;
typedef struct se_error se_error;
typedef struct se_event se_event;
typedef struct se_graph se_graph;
typedef struct se_kernel se_kernel;
typedef struct se_module se_module;
typedef struct se_platform se_platform;
typedef struct se_stream se_stream;

/// For a wait that takes a number of nanoseconds.
#define SE_NO_TIME_LIMIT UINT64_MAX

/// A call in the user's program, as errors and traces name it. Either string
/// may be null, and both are copied.
typedef struct se_site {
  /// If null, the name of the function in this API.
  const char *operation;
  const char *file;
  uint32_t line;
} se_site;

/// The user's code, to run later. The runtime owns the context from the call
/// that takes the closure, even if that fails. It calls `release`, which may be
/// null, once it will not call `run` again.
typedef struct se_closure {
  void (*run)(void *context);
  void (*release)(void *context);
  void *context;
} se_closure;

/// Receives a result, or each of a list of them, during a call. A NUL follows
/// the bytes, which are valid until `write` returns.
typedef struct se_sink {
  void (*write)(void *context, const char *bytes, size_t count);
  void *context;
} se_sink;

/// \name Handles
/// Each of these does nothing with null, or with a handle of another kind.
/// @{

/// Counts one more owner of a buffer, device, event, graph, kernel or module.
SE_API void se_retain(void *handle);
/// Releases a handle of any kind. A platform needs no release.
SE_API void se_release(void *handle);

SE_API void se_device_release(se_device *device);
SE_API void se_error_release(se_error *error);
SE_API void se_event_release(se_event *event);
SE_API void se_graph_release(se_graph *graph);
SE_API void se_kernel_release(se_kernel *kernel);
SE_API void se_module_release(se_module *module);
/// Waits for the stream's work, unless the stream is borrowed.
SE_API void se_stream_release(se_stream *stream);
/// Releases the stream without waiting. Its work still runs. In a borrowed
/// context, which may be destroyed next, this does wait.
SE_API void se_stream_detach(se_stream *stream);
/// @}

/// All that is known of a failure. Strings that do not apply are empty. They
/// are valid until the error is changed or released.
typedef struct se_error_details {
  SE_ErrorKind kind;
  /// What went wrong, with the offending numbers or the compiler's log.
  const char *cause;
  const char *kernel_name;
  /// Its file is null if it is not known, and otherwise stays valid for good.
  se_site site;
} se_error_details;

/// The whole error as one message, or "success" for null.
SE_API const char *se_error_message(const se_error *error_or_null);

/// The error's kind. It is SE_ERROR_UNKNOWN for null.
SE_API SE_ErrorKind se_error_kind(const se_error *error_or_null);

/// The error's parts, or null for null.
SE_API const se_error_details *
se_error_get_details(const se_error *error_or_null);

/// Makes an error, for a function of the user's to return.
SE_API se_error *se_error_create(SE_ErrorKind kind, const char *cause);

/// Says where the call that returned the error was made. A failure of earlier
/// work, which that call only passed on, keeps its own site.
SE_API void se_error_set_site(se_error *error_or_null, const se_site *site);

SE_END_C

#endif // STREAMEXECUTOR_C_BASE_H
