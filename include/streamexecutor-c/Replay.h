//===- Replay.h - Graphs, loops and library calls -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_C_REPLAY_H
#define STREAMEXECUTOR_C_REPLAY_H

#include "streamexecutor-c/Memory.h"

SE_BEGIN_C

typedef uint32_t se_schedule;
enum {
  /// Each command follows the one before.
  SE_SCHEDULE_IN_ORDER = 0,
  /// A command follows only those whose memory it shares, if either writes it.
  /// This is the caller's word that each kernel keeps within the memory that it
  /// is given.
  SE_SCHEDULE_INFERRED = 1
};

typedef struct se_graph_options {
  size_t struct_size;
  se_schedule schedule;
  /// If set, the two graphs' bodies allocate from the same memory, and their
  /// replays run one after another.
  se_graph *share_scratch_with;
} se_graph_options;

/// A graph holds the work of its latest replay.
SE_API se_error *se_graph_create(se_graph **out);
SE_API se_error *se_graph_create_with_options(const se_graph_options *options,
                                              se_graph **out);

/// Gives work to a stream that only records it.
typedef void (*se_body)(void *context, se_stream *stream);

/// Calls `body`, records the work that it gives its stream, and queues that as
/// one graph. What is the same as in the graph's last replay is not built
/// again. If any of the work is refused, none of it runs. A body may allocate
/// and free; it may not wait on the host, use an event on its stream, replay,
/// release its stream, or give work to the stream's native handle.
///
/// With no body, this queues the graph's latest work again.
SE_API se_error *se_stream_replay(se_stream *stream, se_graph *graph,
                                  se_body body_or_null, void *context,
                                  const se_site *site_or_null);

/// \name A replay with no function
/// The body is what this thread does between two calls, as in a `with` block.
/// Its work on `stream` is recorded, and another thread's is not.
/// @{
SE_API se_error *se_stream_begin_replay(se_stream *stream, se_graph *graph,
                                        const se_site *site_or_null);

/// Ends the body, even if this fails, and queues the graph. The stream first
/// waits for `count` events, which the body may have recorded on other streams.
SE_API se_error *se_stream_end_replay(se_stream *stream, se_event *const *after,
                                      size_t count);

/// Ends the body, and runs none of its work. The graph then holds none.
SE_API se_error *se_stream_cancel_replay(se_stream *stream);
/// @}

/// Calls `body` once, as a replay does, and queues its work to run for as long
/// as `flag`, one int32_t on the device, is not zero before a round. Where the
/// device cannot test the flag itself, the call that queues the loop waits for
/// each test.
SE_API se_error *se_stream_while(se_stream *stream, const se_memory *flag,
                                 se_body body, void *context,
                                 const se_site *site_or_null);

/// The same, for at most one round.
SE_API se_error *se_stream_if(se_stream *stream, const se_memory *flag,
                              se_body body, void *context,
                              const se_site *site_or_null);

/// It never grows.
typedef struct se_memory_use {
  const se_memory *memory;
  /// What is written may be read too.
  bool is_written;
} se_memory_use;

typedef struct se_native_call {
  size_t struct_size;
  /// All the memory that the work touches. With none, it may touch any.
  const se_memory_use *uses;
  size_t use_count;
  /// Queues the work on the driver's stream that it is given, and on no other.
  /// A platform with no such streams gives null, once earlier work is done. The
  /// context is owned as a closure's is.
  se_error *(*run)(void *context, void *native_stream);
  void (*release)(void *context);
  void *context;
  /// If not zero, the caller's word that the work depends on nothing but this
  /// number and the uses. A replay then keeps what it captured last time, if
  /// those are the same, and does not call `run`.
  uint64_t version;
} se_native_call;

/// Queues a library's work, such as that of cuBLAS. In a body, cuda calls `run`
/// at once and captures its work. Other platforms keep it, and call it each
/// time that the work is due.
SE_API se_error *se_stream_native(se_stream *stream, const se_native_call *call,
                                  const se_site *site_or_null);

typedef struct se_graph_statistics {
  size_t struct_size;
  /// These three count from when the graph was made.
  size_t replays;
  /// Native graphs that were built.
  size_t builds;
  /// Nodes of a native graph that were given new values.
  size_t patched_nodes;
  /// The commands on the latest replay's longest chain of dependencies. A loop
  /// or a branch counts as one, and its body once.
  size_t longest_path;
  /// The memory that is held for the allocations of this graph's body, and of
  /// those that it shares with.
  size_t scratch_bytes;
} se_graph_statistics;

SE_API se_error *se_graph_get_statistics(se_graph *graph,
                                         se_graph_statistics *out);

/// Gives the latest replay's commands and dependencies, for Graphviz. It fails
/// in a body and in a callback.
SE_API se_error *se_graph_to_dot(se_graph *graph, se_sink text);

SE_END_C

#endif // STREAMEXECUTOR_C_REPLAY_H
