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
      : HostPlatformDevice(createInner(Ordinal)) {}

  Expected<void *> createStream() override {
    Expected<void *> Made = PluginDevice::createStream();
    if (std::lock_guard Lock(Mutex); Made)
      OwnStreams.insert(*Made);
    return Made;
  }

  void destroy(SE_ObjectKind Kind, void *Handle) override {
    if (std::lock_guard Lock(Mutex); Kind == SE_OBJECT_STREAM)
      OwnStreams.erase(Handle);
    PluginDevice::destroy(Kind, Handle);
  }

  /// \name For a subclass that has streams of its own, and knows nothing of
  /// these
  /// @{
  Expected<void *> createStreamWithPriority(int32_t) override {
    return createStream();
  }

  Expected<bool> queryStream(void *Stream) override {
    if (std::lock_guard Lock(Mutex); !OwnStreams.count(Stream))
      return detail::refuse("poll a stream");
    return PluginDevice::queryStream(Stream);
  }
  /// @}

protected:
  /// Loses the device, as a fault does a GPU: queued work is skipped, and every
  /// wait fails with the first \p Cause.
  void lose(const Twine &Cause) {
    detail::ignore(se_host_lose(Inner, Cause.str().c_str()));
  }

  bool isLost() const {
    bool IsLost = false;
    detail::ignore(se_host_is_lost(Inner, &IsLost));
    return IsLost;
  }

private:
  explicit HostPlatformDevice(se_backend Inner)
      : PluginDevice(*Inner.table, Inner.self, /*IsOwner=*/true), Inner(Inner) {
  }

  static se_backend createInner(uint32_t Ordinal) {
    return getOrDie(detail::ask<se_backend>("HostPlatformDevice", {},
                                            se_host_create_backend, Ordinal));
  }

  const se_backend Inner;
  std::mutex Mutex;
  /// Guarded by Mutex.
  std::set<void *> OwnStreams;
};

/// The platform. It has one device, or as many as SE_HOST_DEVICES says.
inline Expected<std::unique_ptr<PlatformDriver>> createDriver() {
  return detail::startBuiltin("host");
}

} // namespace streamexecutor::host

#endif // STREAMEXECUTOR_PLATFORMS_HOST_HOSTPLATFORMDEVICE_H
