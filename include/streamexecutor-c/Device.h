//===- Device.h - Platforms and devices -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_C_DEVICE_H
#define STREAMEXECUTOR_C_DEVICE_H

#include "streamexecutor-c/Base.h"

SE_BEGIN_C

/// Opens a device of a platform such as "cuda" or "ptx-cpu". Later calls give
/// the same device, or a fresh one if that is lost and has
/// SE_CAPABILITY_RECOVERY. With no name, the platform is the first of cuda,
/// ptx-cpu and host that starts and has a device.
SE_API se_error *se_device_open(const char *platform_or_null, size_t index,
                                se_device **out);

/// The properties live as long as the device.
SE_API se_error *se_device_get_properties(se_device *device,
                                          const SE_DeviceProperties **out);

/// The name of the device's platform, which lives as long as the device.
SE_API se_error *se_device_get_platform_name(se_device *device,
                                             const char **out);

/// How many bytes the platform could still allocate on the device.
SE_API se_error *se_device_get_free_memory(se_device *device, uint64_t *out);

/// Waits for the work that has been queued on all of the device's streams,
/// those that were detached too. A stream's own failure stays on that stream.
SE_API se_error *se_device_wait(se_device *device);

/// The same, but gives up once the time is over.
SE_API se_error *se_device_wait_for(se_device *device, uint64_t nanoseconds,
                                    bool *is_done);

/// With SE_CAPABILITY_RECOVERY: loses the device on purpose, which stops its
/// kernels and skips its queued work. Each wait for it, present or future, then
/// fails with the reason. This does not wait, and a callback may call it.
SE_API se_error *se_device_abandon(se_device *device,
                                   const char *reason_or_null);

/// Finds a platform by its name, in any letter case, and starts it on first
/// use. It lives until the process ends.
SE_API se_error *se_platform_get(const char *name, se_platform **out);

/// Loads a plugin and starts its platform, which is then known by name too.
SE_API se_error *se_platform_load_plugin(const char *path, se_platform **out);

/// The name is in lower case, and stays valid for good.
SE_API se_error *se_platform_get_name(se_platform *platform, const char **out);
SE_API se_error *se_platform_get_device_count(se_platform *platform,
                                              size_t *out);
SE_API se_error *se_platform_open_device(se_platform *platform, size_t index,
                                         se_device **out);

/// Lists, in order, the names of the known platforms and of the plugins that
/// could be loaded. It starts none.
SE_API se_error *se_platform_list_names(se_sink names);

/// Lists the directories in which plugins are looked for, in order.
SE_API se_error *se_platform_list_plugin_directories(se_sink directories);

SE_END_C

#endif // STREAMEXECUTOR_C_DEVICE_H
