//===- PlatformImpl.cpp - A platform that has started ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Registry/PlatformImpl.h"
#include "Core/Base/Caller.h"
#include "Core/Registry/Devices.h"
#include "Support/Structs.h"

namespace streamexecutor::detail {

Expected<Ref<DeviceImpl>> PlatformImpl::openDevice(size_t Index) {
  if (Index >= Devices.size())
    return invalidArgument("there is no device {0}, as platform '{1}' has {2}",
                           Index, Name, Devices.size());
  Slot &Wanted = Devices[Index];
  std::lock_guard Mine(Wanted.Opening);
  if (!Wanted.Device) {
    Expected<std::unique_ptr<PlatformDevice>> Backend =
        Driver->openDevice(Index);
    if (!Backend)
      return Backend.takeError();
    Wanted.Device = addDevice(std::move(*Backend), Name);
  }
  return Wanted.Device;
}

Expected<Ref<DeviceImpl>> PlatformImpl::openDeviceOf(const SE_Native &Native) {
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
