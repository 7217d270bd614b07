//===- PlatformImpl.h - The core's state for one platform -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_REGISTRY_PLATFORMIMPL_H
#define STREAMEXECUTOR_LIB_CORE_REGISTRY_PLATFORMIMPL_H

#include "Core/Base/DeviceImpl.h"

namespace streamexecutor::detail {

/// Never destroyed, and neither are its devices, unless they are lost and
/// replaced: static objects may use them at exit, when the driver may already
/// have shut down.
class PlatformImpl final : public Object {
public:
  PlatformImpl(std::string Name, std::unique_ptr<PlatformDriver> Driver)
      : Object(HandleKind::Platform), Name(std::move(Name)),
        Driver(std::move(Driver)), Devices(this->Driver->getDeviceCount()) {}

  const std::string &getName() const { return Name; }
  size_t getDeviceCount() const { return Devices.size(); }

  Expected<Ref<DeviceImpl>> openDevice(size_t Index);

  /// The device of a driver's context or stream.
  Expected<Ref<DeviceImpl>> openDeviceOf(const SE_Native &Native);

private:
  struct Slot {
    Turn Opening;
    /// Null until it is opened, in that turn.
    Ref<DeviceImpl> Device;
  };

  const std::string Name;
  const std::unique_ptr<PlatformDriver> Driver;
  Turn OpeningContext;
  std::vector<Slot> Devices;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_REGISTRY_PLATFORMIMPL_H
