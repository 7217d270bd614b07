//===- HostPlatformDevice.h - The host platform ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PLATFORMS_HOST_HOSTPLATFORMDEVICE_H
#define STREAMEXECUTOR_PLATFORMS_HOST_HOSTPLATFORMDEVICE_H

#include "streamexecutor/detail/Backend.h"
#include <mutex>
#include <set>

namespace streamexecutor::host {

/// Runs host kernels and host functions. Each stream is a thread. A subclass's
/// constructor may change the member `Properties`.
class HostPlatformDevice : public detail::PluginDevice {
public:
  explicit HostPlatformDevice(uint32_t Ordinal = 0)
      : HostPlatformDevice(createRuntimeBackend(Ordinal)) {}

  Expected<void *> createStream() override {
    Expected<void *> Made = PluginDevice::createStream();
    if (std::lock_guard Lock(HostStreamsMutex); Made)
      HostStreams.insert(*Made);
    return Made;
  }

  void destroy(SE_ObjectKind Kind, void *Handle) override {
    if (std::lock_guard Lock(HostStreamsMutex); Kind == SE_OBJECT_STREAM)
      HostStreams.erase(Handle);
    PluginDevice::destroy(Kind, Handle);
  }

  /// \name For a subclass that has streams of its own, and knows nothing of
  /// these
  /// @{
  Expected<void *> createStreamWithPriority(int32_t) override {
    return createStream();
  }

  Expected<bool> queryStream(void *Stream) override {
    if (std::lock_guard Lock(HostStreamsMutex); !HostStreams.count(Stream))
      return detail::refuse("poll a stream");
    return PluginDevice::queryStream(Stream);
  }
  /// @}

  /// A subclass may have only a loadModule() of its own.
  Error loadModuleWithOptions(const SE_Image &Image,
                              const SE_LoadOptions &Options,
                              SE_ModuleInfo &Info) override {
    // NOLINTNEXTLINE(bugprone-parent-virtual-call)
    return PlatformDevice::loadModuleWithOptions(Image, Options, Info);
  }

protected:
  /// Loses the device, as a fault does a GPU: queued work is skipped, and every
  /// wait fails with the first \p Cause.
  void lose(const Twine &Cause) {
    detail::ignore(se_host_lose(RuntimeBackend, Cause.str().c_str()));
  }

  bool isLost() const {
    bool IsLost = false;
    detail::ignore(se_host_is_lost(RuntimeBackend, &IsLost));
    return IsLost;
  }

private:
  explicit HostPlatformDevice(se_backend RuntimeBackend)
      : PluginDevice(*RuntimeBackend.table, RuntimeBackend.self,
                     /*IsOwner=*/true),
        RuntimeBackend(RuntimeBackend) {}

  static se_backend createRuntimeBackend(uint32_t Ordinal) {
    return getOrDie(detail::ask<se_backend>("HostPlatformDevice", {},
                                            se_host_create_backend, Ordinal));
  }

  const se_backend RuntimeBackend;
  std::mutex HostStreamsMutex;
  /// Guarded by HostStreamsMutex.
  std::set<void *> HostStreams;
};

/// The platform. It has one device, or as many as SE_HOST_DEVICES says.
inline Expected<std::unique_ptr<PlatformDriver>> createDriver() {
  return detail::startBuiltin("host");
}

} // namespace streamexecutor::host

#endif // STREAMEXECUTOR_PLATFORMS_HOST_HOSTPLATFORMDEVICE_H
