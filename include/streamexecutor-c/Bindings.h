//===- Bindings.h - For a typed layer in another language -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The C++ API launches through these.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_C_BINDINGS_H
#define STREAMEXECUTOR_C_BINDINGS_H

#include "streamexecutor-c/Code.h"

SE_BEGIN_C

/// The kind of a value of which only the size is known.
enum {
  SE_KIND_ANY_VALUE =
      SE_KIND_INTEGER | SE_KIND_FLOAT | SE_KIND_POINTER | SE_KIND_BYTES
};

/// One entry of the caller's signature. It never grows.
typedef struct se_argument_type {
  /// One SE_KIND_* bit, or SE_KIND_ANY_VALUE.
  uint32_t kind;
  /// A value's size, a pointer's for global memory, and zero for shared memory.
  uint32_t bytes;
  /// Set for global memory that the kernel does not write.
  bool is_read_only;
} se_argument_type;

/// Arguments in the form that the platform takes, so that nothing is copied. It
/// never grows.
typedef struct se_arguments {
  /// The address of a global memory argument is that of its se_memory.
  SE_Arguments packed;
  /// One for each argument.
  const se_argument_type *types;
  /// The global memory arguments again, in order.
  const se_memory *const *memory;
  size_t memory_count;
} se_arguments;

/// Compares the caller's signature with the code's.
SE_API se_error *se_kernel_check_signature(se_kernel *kernel,
                                           const se_argument_type *types,
                                           size_t count);

/// Checks the arguments' types, and queues a launch. Shared memory is among the
/// arguments, so the config's `shared_bytes` is not read.
SE_API se_error *se_launch_typed(se_stream *stream, se_kernel *kernel,
                                 const se_launch_config *config,
                                 const se_arguments *arguments);

/// The same, on the caller's word that the types have passed
/// se_kernel_check_signature() and that the arrays agree with them.
SE_API se_error *se_launch_prechecked(se_stream *stream, se_kernel *kernel,
                                      const se_launch_config *config,
                                      const se_arguments *arguments);

/// Fails the stream, as work that the runtime refuses does, and returns its
/// status. This takes over the error.
SE_API se_error *se_stream_fail(se_stream *stream, se_error *error,
                                const se_site *site_or_null);

/// Gives the place that owns the stream of a replay's body, on the thread that
/// runs the body. It lasts as long as the stream that was replayed on, so a
/// layer may treat it as an object of its own. Whoever sets it to null has
/// taken the handle over.
SE_API se_error *se_stream_get_body_owner(se_stream *body, se_stream ***out);

SE_END_C

#endif // STREAMEXECUTOR_C_BINDINGS_H
