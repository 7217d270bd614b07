//===- Backend.h - Platforms of the program's own -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_C_BACKEND_H
#define STREAMEXECUTOR_C_BACKEND_H

#include "streamexecutor-c/Base.h"
#include "streamexecutor/PluginABI.h"

SE_BEGIN_C

/// A platform's driver or device, and the functions that take it. The table
/// must live as long as the object.
typedef struct se_backend {
  const SE_Plugin *table;
  void *self;
} se_backend;

/// Makes a platform known, under the table's name, as if it were a plugin.
SE_API se_error *se_platform_register(const SE_Plugin *table);

/// The same, for a platform that `start` starts when it is first asked for, and
/// again for as long as that fails. The context is owned as a closure's is.
SE_API se_error *se_platform_register_factory(
    const char *name,
    se_error *(*start)(void *context, se_backend *driver, size_t *device_count),
    void (*release_or_null)(void *context), void *context);

/// The table of "host" or of "dry-run", with which to make more of its devices.
SE_API se_error *se_platform_get_builtin(const char *name,
                                         const SE_Plugin **out);

/// The device of a backend, which must outlive all that is made from it. The
/// same backend gives the same device.
SE_API se_error *se_device_wrap(se_backend backend, se_device **out);

/// The backend lives as long as the device.
SE_API se_error *se_device_get_backend(se_device *device, se_backend *out);

/// \name The host platform
/// @{

/// Makes a device, for the caller to close through its table.
SE_API se_error *se_host_create_backend(uint32_t ordinal, se_backend *out);

/// Loses such a device, as a fault does a GPU: queued work is skipped, and
/// every wait fails with the first cause.
SE_API se_error *se_host_lose(se_backend backend, const char *cause);
SE_API se_error *se_host_is_lost(se_backend backend, bool *out);
/// @}

/// \name The dry-run platform
/// @{

typedef struct se_dry_run_description {
  size_t struct_size;
  /// These decide occupancy.
  uint32_t max_threads_per_multiprocessor;
  uint32_t max_blocks_per_multiprocessor;
  uint32_t shared_bytes_per_multiprocessor;
  /// The caller's own struct, with its size set.
  SE_DeviceProperties *properties;
} se_dry_run_description;

/// Describes an H100, with the members that a JSON object names replaced.
SE_API se_error *se_dry_run_parse(const char *json, size_t bytes,
                                  se_dry_run_description *out);

/// Makes a device, for the caller to close through its table.
SE_API se_error *
se_dry_run_create_backend(const se_dry_run_description *description,
                          se_backend *out);

enum {
  SE_DRY_RUN_ALLOCATE = 0,
  SE_DRY_RUN_FREE = 1,
  SE_DRY_RUN_LAUNCH = 2,
  SE_DRY_RUN_COPY = 3,
  SE_DRY_RUN_FILL = 4,
  SE_DRY_RUN_CALLBACK = 5,
  SE_DRY_RUN_RECORD = 6,
  SE_DRY_RUN_WAIT = 7,
  SE_DRY_RUN_SYNCHRONIZE = 8
};

/// Lists what has been asked of a dry-run device, in order. Each operation has
/// an SE_DRY_RUN_* kind, its stream's number or zero, a size and a description.
SE_API se_error *se_dry_run_get_report(
    se_device *device,
    void (*visit_or_null)(void *context, uint32_t kind, size_t stream,
                          size_t bytes, const char *text),
    void *context, size_t *bytes_in_use, size_t *peak_bytes);
/// @}

SE_END_C

#endif // STREAMEXECUTOR_C_BACKEND_H
