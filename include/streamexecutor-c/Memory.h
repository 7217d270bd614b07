//===- Memory.h - Memory, by address and by range -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_C_MEMORY_H
#define STREAMEXECUTOR_C_MEMORY_H

#include "streamexecutor-c/Base.h"

SE_BEGIN_C

/// \name By address
/// An address inside one of the runtime's allocations stands for that buffer,
/// which then outlives the work and must be of the stream's device. Any other
/// is foreign, and passes through as it is.
///
/// A platform without flat addresses has none to give. There an address is a
/// handle, to which an offset may be added, and none may be foreign.
/// @{

/// Takes memory, aligned to 256 bytes, from the stream's cache. Any stream of
/// the device may use it. The address of zero bytes is null.
SE_API se_error *se_malloc(se_stream *stream, size_t bytes, void **address);

/// Gives back what se_malloc() gave, and does not wait. The memory is not used
/// again before the work that was given its address is done, on any stream, and
/// all the work that is queued on this one. A null address is ignored.
SE_API se_error *se_free(se_stream *stream, void *address);

/// Queues a copy, and finds its direction. Ordinary host memory must stay alive
/// and untouched until the host has waited for the copy.
SE_API se_error *se_memcpy(se_stream *stream, void *to, const void *from,
                           size_t bytes);

/// Queues the writing of `count` copies of a pattern of any size.
SE_API se_error *se_memfill(se_stream *stream, void *to, const void *pattern,
                            size_t pattern_bytes, size_t count);
/// @}

/// The size of memory of which only the address is known.
#define SE_UNKNOWN_SIZE SIZE_MAX

/// The offset of a range that has no buffer, and stands for whatever lies at
/// the address in its view.
#define SE_BY_ADDRESS SIZE_MAX

/// A buffer or a part of one. It never grows. One that a function gives owns a
/// reference to its buffer.
typedef struct se_memory {
  SE_Memory view;
  /// Where it starts in its buffer, in bytes, or SE_BY_ADDRESS.
  size_t offset;
  se_buffer *buffer;
} se_memory;

/// Allocates `count` elements of `size` bytes, which are not initialized. The
/// kind is SE_OBJECT_DEVICE_MEMORY, SE_OBJECT_MANAGED_MEMORY or, for pinned
/// memory, SE_OBJECT_HOST_MEMORY.
SE_API se_error *se_memory_allocate(se_device *device, SE_ObjectKind kind,
                                    size_t count, size_t size, se_memory *out);

/// The same, in stream order and from the stream's cache.
SE_API se_error *se_stream_allocate(se_stream *stream, size_t count,
                                    size_t size, se_memory *out);

/// Pins the user's memory, until se_memory_unregister().
SE_API se_error *se_memory_register(se_device *device, void *address,
                                    size_t count, size_t size, se_memory *out);

/// Waits for the work that uses registered memory and unpins it, after which it
/// may be freed and its ranges are errors. They must still be released. This
/// does nothing to other memory.
SE_API void se_memory_unregister(const se_memory *memory);

/// Releases the range's buffer, and zeroes the range.
SE_API void se_memory_release(se_memory *memory);

/// Takes `count` elements of `size` bytes, from element `first`. If they are
/// out of range, the result is an error where it is used.
SE_API se_error *se_memory_slice(const se_memory *memory, size_t size,
                                 size_t first, size_t count, se_memory *out);

/// The same, for what is left without some elements at each end.
SE_API se_error *se_memory_drop(const se_memory *memory, size_t size,
                                size_t front, size_t back, se_memory *out);

/// Fails unless the range holds whole, aligned elements of this kind.
SE_API se_error *se_memory_check_elements(const se_memory *memory, size_t size,
                                          size_t alignment);

/// The address of the range's first byte. The host may dereference it if the
/// memory is pinned or managed. It is foreign if the runtime did not allocate
/// the memory: if that is borrowed, registered, or a module's variable.
SE_API se_error *se_memory_get_address(const se_memory *memory, void **out);

/// Waits for the work that is queued on the range's buffer, and gives its
/// device.
SE_API se_error *se_memory_wait(const se_memory *memory,
                                se_device **out_or_null);

/// Waits for the same work, but gives up once the time is over.
SE_API se_error *se_memory_wait_for(const se_memory *memory,
                                    uint64_t nanoseconds, bool *is_done);

/// A source of device memory, such as a framework's pool.
typedef struct se_allocator {
  size_t struct_size;
  /// Gives memory, aligned to 256 bytes, that no queued work uses and that any
  /// stream may use at once. Null says that there is too little.
  void *(*allocate)(void *context, size_t bytes);
  /// Is called once no queued work uses the memory.
  void (*deallocate)(void *context, void *address, size_t bytes);
  /// If set, it is called once the allocator is replaced and all its memory is
  /// back, or if se_device_set_allocator() fails.
  void (*release)(void *context);
  void *context;
} se_allocator;

/// Takes the device's memory from an allocator from now on or, if that is null,
/// from the platform again. Memory goes back to where it came from. Any thread
/// may call the allocator, and it must not call the runtime, nor
/// hand out memory that came from it.
SE_API se_error *se_device_set_allocator(se_device *device,
                                         const se_allocator *allocator_or_null);

/// What a stream's cache holds, in whole blocks.
typedef struct se_memory_cache_statistics {
  size_t struct_size;
  size_t bytes_in_use;
  size_t peak_bytes_in_use;
  /// All that the cache has from the platform, in use or not.
  size_t bytes_held;
  size_t peak_bytes_held;
  size_t allocations;
  /// How often the cache had to ask the platform.
  size_t platform_allocations;
} se_memory_cache_statistics;

SE_API se_error *
se_stream_get_cache_statistics(se_stream *stream,
                               se_memory_cache_statistics *out);

/// While the cache holds more than this, it keeps no memory that it can give
/// back. The limit never fails an allocation.
SE_API se_error *se_stream_set_cache_limit(se_stream *stream, size_t bytes);

/// Gives back unused memory, until the cache holds at most this much.
SE_API se_error *se_stream_trim_cache(se_stream *stream, size_t kept_bytes);

/// Directions besides those of SE_CopyDirection.
enum {
  /// Both sides are buffers: one of the stream's device, and one of any.
  SE_COPY_PEER = 16,
  /// Each side is on the host or on the device, as its address tells.
  SE_COPY_FIND_DIRECTION = 17
};

/// A range or, if that is null, memory at an address.
typedef struct se_copy_side {
  const se_memory *memory;
  const void *address;
  /// How much lies at the address, or SE_UNKNOWN_SIZE.
  size_t bytes;
} se_copy_side;

/// A box, and the arrays that hold it. All counts are of elements or rows.
typedef struct se_copy_shape {
  size_t width, height, depth;
  size_t source_row, source_rows_per_plane;
  size_t destination_row, destination_rows_per_plane;
} se_copy_shape;

typedef struct se_copy {
  size_t struct_size;
  SE_CopyDirection direction;
  se_copy_side source;
  se_copy_side destination;
  size_t element_size;
  /// If null, everything is copied, and the two sizes must match.
  const se_copy_shape *shape;
} se_copy;

/// Queues a copy of any kind.
SE_API se_error *se_stream_copy(se_stream *stream, const se_copy *copy,
                                const se_site *site_or_null);

/// Waits for the work that any stream has queued on either side, and copies.
/// The direction is one of SE_CopyDirection.
SE_API se_error *se_device_copy(se_device *device, const se_copy *copy,
                                const se_site *site_or_null);

/// Queues the filling of a range, whose size is a multiple of the pattern's.
SE_API se_error *se_stream_fill(se_stream *stream, const se_memory *memory,
                                const void *pattern, size_t pattern_bytes,
                                const se_site *site_or_null);

SE_END_C

#endif // STREAMEXECUTOR_C_MEMORY_H
