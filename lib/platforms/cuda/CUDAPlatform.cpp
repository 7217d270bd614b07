//===- CUDAPlatform.cpp - The list of GPUs --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "streamexecutor/platforms/cuda/CUDAPlatform.h"
#include "platforms/cuda/CUDADevice.h"
#include "streamexecutor/Plugin.h"

namespace streamexecutor::cuda {
namespace {

class CUDAPlatform final : public PlatformDriver {
public:
  size_t getDeviceCount() const override { return Driver.DeviceCount; }

  Expected<std::unique_ptr<PlatformDevice>> openDevice(size_t Index) override {
    return open(Index, nullptr);
  }

  Expected<std::unique_ptr<PlatformDevice>>
  openContext(const SE_Place &Place) override {
    return open(Place.Ordinal, static_cast<CUcontext>(Place.Context));
  }

  Error locate(const SE_Native &Native, SE_Place &Place) override {
    // Unlike cuStreamGetDevice, this is in every driver and names the context.
    auto Context = static_cast<CUcontext>(Native.Handle);
    if (Native.Kind == SE_OBJECT_STREAM)
      if (Error E = Driver.cuStreamGetCtx(static_cast<CUstream>(Native.Handle),
                                          &Context))
        return addContext("cannot find the stream's context (a default stream "
                          "has the thread's current one)",
                          std::move(E));
    if (!Context)
      return invalidArgument("the context is null");
    Expected<CUdevice> Device = getDeviceOf(Context);
    if (!Device)
      return Device.takeError();
    Place.Ordinal = *Device;

    Expected<bool> IsPrimary = isPrimary(Context, *Device);
    if (!IsPrimary || *IsPrimary)
      return IsPrimary.takeError();
    unsigned long long Id = 0;
    Error Result = Driver.cuCtxGetId(Context, &Id);
    Place.Context = Context;
    Place.ContextId = Id;
    return Result;
  }

private:
  static Expected<std::unique_ptr<PlatformDevice>> open(size_t Ordinal,
                                                        CUcontext Borrowed) {
    CUdevice Device = 0;
    if (Error E = Driver.cuDeviceGet(&Device, static_cast<int>(Ordinal)))
      return E;
    return CUDADevice::open(Device, Borrowed);
  }

  /// Starts no primary context just to compare with it.
  static Expected<bool> isPrimary(CUcontext Context, CUdevice Device) {
    unsigned Flags = 0;
    int IsActive = 0;
    if (Error E = Driver.cuDevicePrimaryCtxGetState(Device, &Flags, &IsActive))
      return E;
    PrimaryContext Primary;
    if (IsActive)
      if (Error E = Primary.retain(Device))
        return E;
    return Primary.get() == Context;
  }
};

} // namespace

static Expected<std::unique_ptr<PlatformDriver>> openDriver() {
  if (Error E = loadDriver())
    return E;
  return std::make_unique<CUDAPlatform>();
}

} // namespace streamexecutor::cuda

const SE_Plugin *SE_getPlatform_cuda() {
  using namespace streamexecutor;
  SE_DETAIL_RETURN_TABLE("cuda", cuda::openDriver, cuda::CUDADevice);
}
