//===- Stream.h - Streams and events --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A function that queues work checks it first. If that fails, it returns the
/// error, which also stays on the stream: later work is skipped, and returns
/// that same error, until se_stream_take_error(). So it is enough to look at
/// what the next wait returns.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_C_STREAM_H
#define STREAMEXECUTOR_C_STREAM_H

#include "streamexecutor-c/Base.h"

SE_BEGIN_C

SE_API se_error *se_stream_create(se_device *device, se_stream **out);

/// Lower numbers are scheduled first, and 0 is the default. The device clamps
/// the number to its range.
SE_API se_error *se_stream_create_with_priority(se_device *device,
                                                int32_t priority,
                                                se_stream **out);

SE_API se_error *se_stream_get_device(se_stream *stream, se_device **out);

/// Waits for all queued work, and returns the stream's status.
SE_API se_error *se_stream_wait(se_stream *stream);

/// The same, but gives up once the time is over.
SE_API se_error *se_stream_wait_for(se_stream *stream, uint64_t nanoseconds,
                                    const se_site *site_or_null, bool *is_done);

/// Tells whether all queued work is done, without waiting. If it is, this is as
/// good as a wait.
SE_API se_error *se_stream_is_done(se_stream *stream,
                                   const se_site *site_or_null, bool *is_done);

/// Returns the first failure, which stays on the stream. This does not wait.
SE_API se_error *se_stream_get_status(se_stream *stream);

/// Returns the first failure and makes the stream usable again, unless the
/// device is lost.
SE_API se_error *se_stream_take_error(se_stream *stream);

/// Says whether the stream's work may use the peer's buffers and wait for its
/// events, which is otherwise a device mismatch.
SE_API se_error *se_stream_set_peer_access(se_stream *stream, se_device *peer,
                                           bool is_enabled);

/// Runs the closure on another thread, after earlier work and before later
/// work. It may release any object, and may call se_free(). Whatever else would
/// reach the device from there is an error.
SE_API se_error *se_stream_callback(se_stream *stream, se_closure callback,
                                    const se_site *site_or_null);

/// An event stands for the work that was queued before its latest record. One
/// that is not timed is cheaper to record.
SE_API se_error *se_event_create(se_device *device, bool is_timed,
                                 se_event **out);

SE_API se_error *se_stream_record(se_stream *stream, se_event *event,
                                  const se_site *site_or_null);

/// Holds later work until what the event stands for now is done.
SE_API se_error *se_stream_wait_event(se_stream *stream, se_event *event,
                                      const se_site *site_or_null);

SE_API se_error *se_event_is_done(se_event *event, bool *is_done);
SE_API se_error *se_event_wait(se_event *event);
/// The same, but gives up once the time is over.
SE_API se_error *se_event_wait_for(se_event *event, uint64_t nanoseconds,
                                   bool *is_done);

/// Waits for both events, and gives the device's time between them.
SE_API se_error *se_event_get_milliseconds(se_event *start, se_event *end,
                                           double *out);

SE_END_C

#endif // STREAMEXECUTOR_C_STREAM_H
