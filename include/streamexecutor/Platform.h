//===- Platform.h - A family of devices -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PLATFORM_H
#define STREAMEXECUTOR_PLATFORM_H

#include "streamexecutor/Device.h"

namespace streamexecutor {

/// One way to run kernels, such as CUDA. It comes from the PlatformManager, and
/// lives until the process ends.
class Platform {
public:
  Platform(const Platform &) = delete;
  Platform &operator=(const Platform &) = delete;

  /// The name, in lower case.
  const std::string &getName() const;

  size_t getDeviceCount() const;

  /// Opens the device on first use. Later calls give the same device.
  Expected<Device> getDevice(size_t Index,
                             SourceLocation Where = SourceLocation::current());

protected:
  Platform() = default;
  ~Platform() = default;
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_PLATFORM_H
