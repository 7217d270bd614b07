//===- PlatformImpl.cpp - A platform that has started ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Registry/PlatformImpl.h"
#include "Core/Base/Caller.h"
#include "Core/Checker/Checker.h"
#include "Core/Registry/Devices.h"
#include "Support/Structs.h"

#include <utility>

namespace streamexecutor::detail {

/// Whether \p Device is lost, and has stopped so that another may take its
/// place.
static bool retireIfLost(DeviceImpl &Device) {
  return Device.has(SE_CAPABILITY_RECOVERY) &&
         (Device.isLost() ||
          llvm::errorToBool(Device.getBackend().checkForLoss())) &&
         !llvm::errorToBool(Device.abandon("the device was replaced"));
}

Expected<Ref<DeviceImpl>> PlatformImpl::openDevice(size_t Index) {
  if (Index >= Devices.size())
    return invalidArgument("there is no device {0}, as platform '{1}' has {2}",
                           Index, Name, Devices.size());
  if (Error E = startCheckerFromEnvironment())
    return E;
  Slot &Wanted = Devices[Index];
  // Dropping a device may run the program's code, which may open a device, so
  // this outlives the turn.
  Ref<DeviceImpl> Retired;
  std::lock_guard Mine(Wanted.Opening);
  if (!Wanted.Device || retireIfLost(*Wanted.Device)) {
    Expected<std::unique_ptr<PlatformDevice>> Backend =
        Driver->openDevice(Index);
    if (!Backend)
      return Backend.takeError();
    Retired =
        std::exchange(Wanted.Device, addDevice(std::move(*Backend), Name));
  }
  return Wanted.Device;
}

Expected<Ref<DeviceImpl>> PlatformImpl::openDeviceOf(const SE_Native &Native) {
  if (Error E = startCheckerFromEnvironment())
    return E;
  auto Place = makeStruct<SE_Place>();
  if (Error E = Driver->locate(Native, Place))
    return E;
  if (!Place.Context)
    return openDevice(Place.Ordinal);

  std::lock_guard Mine(OpeningContext);
  if (Ref<DeviceImpl> Known = findDevice(Name, Place))
    return Known;
  Expected<std::unique_ptr<PlatformDevice>> Backend =
      Driver->openContext(Place);
  if (!Backend)
    return Backend.takeError();
  return addDevice(std::move(*Backend), Name, Place.ContextId);
}

} // namespace streamexecutor::detail
