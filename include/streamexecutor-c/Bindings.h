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
  /// Whether any value may be a pointer or a tensor map. One that points into a
  /// buffer of the device counts as a use of it.
  bool has_pointers;
} se_arguments;

/// Compares the caller's signature with the code's.
SE_API se_error *se_kernel_check_signature(se_kernel *kernel,
                                           const se_argument_type *types,
                                           size_t count);

/// The same, and also fails if a buffer cannot be a view of the elements that
/// the code states. There is one entry of `elements` for each of `types`.
SE_API se_error *se_kernel_check_elements(se_kernel *kernel,
                                          const se_argument_type *types,
                                          const SE_ElementType *elements,
                                          size_t count);

/// What a parameter is for, as far as the code and its mangled name show. A
/// language without types converts and checks its arguments by this.
typedef struct se_parameter_role {
  size_t struct_size;
  /// The type of a number that is no vector. Otherwise it is unknown.
  SE_ElementType number;
  /// Of an integer. If neither is set, the sign is not known.
  bool is_signed, is_unsigned;
  /// What it points to. Beyond se_kernel_get_element_type(), that is floats if
  /// PTX accesses nothing else through it.
  SE_ElementType elements;
  /// Set if it is declared or proved that the kernel writes nothing through it.
  bool is_read_only;
} se_parameter_role;

/// Fills one role for each of the code's parameters, with the first one's
/// `struct_size` as the stride. This reads the code, so keep the result.
SE_API se_error *se_kernel_get_roles(se_kernel *kernel,
                                     se_parameter_role *roles, size_t count);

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

/// \name Argument lists
/// A list keeps a copy of each value and a reference to each buffer, and is
/// compared with a kernel only when either has changed. Threads may launch one
/// at once, while none changes it. se_release() releases it.
/// @{

SE_API se_error *
se_argument_list_create(const se_argument_list *original_or_null,
                        se_argument_list **out);

/// Replaces an argument, or appends one if the index is the count. The data is
/// a value of `bytes`, an se_memory, or null for that many shared bytes. A
/// failure stays on the list, and fails its launches.
SE_API se_error *se_argument_list_set(se_argument_list *list, size_t index,
                                      se_argument_type type, const void *data,
                                      size_t bytes);

/// States what an argument points to, until it is next set. Launches then check
/// that as se_kernel_check_elements() does. A failure stays on the list.
SE_API se_error *se_argument_list_set_elements(se_argument_list *list,
                                               size_t index,
                                               SE_ElementType elements);

/// What this points to is valid until the list is next set. A value may be
/// changed in place.
SE_API se_error *se_argument_list_describe(const se_argument_list *list,
                                           se_arguments *out);

SE_API se_error *se_launch_list(se_stream *stream, se_kernel *kernel,
                                const se_launch_config *config,
                                const se_argument_list *list);
/// @}

/// Gives the place that owns the stream of a replay's body, while that
/// runs. It lasts as long as the stream that was replayed on, so a
/// layer may treat it as an object of its own. Whoever sets it to null has
/// taken the handle over.
SE_API se_error *se_stream_get_body_owner(se_stream *body, se_stream ***out);

SE_END_C

#endif // STREAMEXECUTOR_C_BINDINGS_H
