//===- Platform.h - A family of devices -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PLATFORM_H
#define STREAMEXECUTOR_PLATFORM_H

#include "streamexecutor/Device.h"
#include "streamexecutor/detail/Kept.h"

namespace streamexecutor {

/// One way to run kernels, such as CUDA. It comes from the PlatformManager, and
/// lives until the process ends.
class Platform {
public:
  Platform(const Platform &) = delete;
  Platform &operator=(const Platform &) = delete;

  /// The name, in lower case.
  const std::string &getName() const {
    const char *Name = nullptr;
    detail::ignore(se_platform_get_name(getHandle(), &Name));
    return detail::keep<std::string>(
        [&](const std::string &Known) { return Known == Name; }, Name);
  }

  size_t getDeviceCount() const {
    size_t Count = 0;
    detail::ignore(se_platform_get_device_count(getHandle(), &Count));
    return Count;
  }

  /// Opens the device on first use. Later calls give the same device, or a
  /// fresh one if that is lost and has Capability::Recovery.
  Expected<Device> getDevice(size_t Index,
                             SourceLocation Where = SourceLocation::current()) {
    return detail::create<Device, se_device>(
        "getDevice", Where, se_platform_open_device, getHandle(), Index);
  }

protected:
  Platform() = default;
  ~Platform() = default;

private:
  /// A Platform's address is its handle, so that it is the same in every
  /// library of the process.
  se_platform *getHandle() const {
    return reinterpret_cast<se_platform *>(const_cast<Platform *>(this));
  }
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_PLATFORM_H
