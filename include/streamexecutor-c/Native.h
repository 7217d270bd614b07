//===- Native.h - Sharing a driver's own objects --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A borrowed thing must stay valid until its wrapper is gone and the work
/// queued on it is done. A native handle is valid while its object lives.
/// If a platform is named, a call fails unless its objects are of that
/// platform.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_C_NATIVE_H
#define STREAMEXECUTOR_C_NATIVE_H

#include "streamexecutor-c/Memory.h"

SE_BEGIN_C

/// The device of a driver's context.
SE_API se_error *se_device_borrow(const char *platform,
                                  const SE_Native *context, se_device **out);

/// Wraps a driver's stream. With no device, the platform is needed, and the
/// stream is asked for its device.
SE_API se_error *se_stream_borrow(const char *platform_or_null,
                                  se_device *device_or_null, void *native,
                                  se_stream **out);

SE_API se_error *se_kernel_borrow(const char *platform_or_null,
                                  se_device *device, const SE_Native *kernel,
                                  se_kernel **out);

typedef struct se_borrowed_memory {
  size_t struct_size;
  /// An address or, without flat addresses, the driver's handle.
  void *handle;
  size_t byte_offset;
  size_t count;
  size_t element_size;
  /// If it has a function, that runs once nothing uses the memory, unless
  /// borrowing fails.
  se_closure deleter;
} se_borrowed_memory;

/// Wraps memory as a buffer, whose uses are then tracked.
SE_API se_error *se_memory_borrow(const char *platform_or_null,
                                  se_device *device,
                                  const se_borrowed_memory *memory,
                                  se_memory *out);

/// Gives the driver's own handle of a stream, event, module, kernel or graph,
/// whose kind must be that SE_OBJECT_* one. Of a device, it gives
/// SE_OBJECT_CONTEXT or SE_OBJECT_NATIVE_DEVICE.
SE_API se_error *se_get_native(const char *platform_or_null, void *object,
                               SE_ObjectKind kind, void **out);

SE_API se_error *se_memory_get_native(const char *platform_or_null,
                                      const se_memory *memory, void **out);

SE_END_C

#endif // STREAMEXECUTOR_C_NATIVE_H
