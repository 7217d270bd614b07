//===- OpenCLPlatform.cpp - The devices of every vendor -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "streamexecutor/platforms/opencl/OpenCLPlatform.h"
#include "platforms/opencl/OpenCLDevice.h"
#include "streamexecutor/Plugin.h"
#include "llvm/ADT/STLExtras.h"

#include <algorithm>
#include <mutex>
#include <vector>

namespace streamexecutor::opencl {
namespace {

struct FoundDevice {
  cl_platform_id Vendor;
  cl_device_id Device;
  bool IsCPU;
  /// The platform's own context for it, once it has been opened.
  OwnedContext Context;
};

class OpenCLPlatform final : public PlatformDriver {
public:
  explicit OpenCLPlatform(std::vector<FoundDevice> Devices)
      : Devices(std::move(Devices)) {}

  size_t getDeviceCount() const override { return Devices.size(); }

  Expected<std::unique_ptr<PlatformDevice>> openDevice(size_t Index) override {
    FoundDevice &Found = Devices[Index];
    const cl_context_properties Properties[] = {
        CL_CONTEXT_PLATFORM,
        reinterpret_cast<cl_context_properties>(Found.Vendor), 0};
    OwnedContext Context;
    if (Error E = Context.create(CL.clCreateContext, Properties, 1U,
                                 &Found.Device, nullptr, nullptr))
      return E;
    auto Opened = openInContext(Context.get(), Found.Device, Index);
    if (Opened) {
      std::lock_guard Lock(Mutex);
      Found.Context = std::move(Context);
    }
    return Opened;
  }

  Expected<std::unique_ptr<PlatformDevice>>
  openContext(const SE_Place &Place) override {
    return openInContext(static_cast<cl_context>(Place.Context),
                         Devices[Place.Ordinal].Device, Place.Ordinal);
  }

  Error locate(const SE_Native &Native, SE_Place &Place) override {
    void *Context = Native.Handle, *Device = Native.Device;
    if (Native.Kind == SE_OBJECT_STREAM) {
      auto *Queue = static_cast<cl_command_queue>(Native.Handle);
      if (Error E =
              CL.clGetCommandQueueInfo.get(Context, Queue, CL_QUEUE_CONTEXT))
        return E;
      if (Error E =
              CL.clGetCommandQueueInfo.get(Device, Queue, CL_QUEUE_DEVICE))
        return E;
    }
    const auto Found = llvm::find_if(
        Devices, [&](const FoundDevice &D) { return D.Device == Device; });
    if (!Context || Found == Devices.end())
      return invalidArgument("expected a context and one of the loader's "
                             "devices, which a sub-device is not");
    Place.Ordinal = Found - Devices.begin();
    if (std::lock_guard Lock(Mutex); Found->Context.get() != Context) {
      Place.Context = Context;
      Place.ContextId = reinterpret_cast<uintptr_t>(Context);
    }
    return Error::success();
  }

private:
  /// Guards each device's Context.
  std::mutex Mutex;
  std::vector<FoundDevice> Devices;
};

/// The result of a function that is asked first for a count. A vendor that has
/// no devices, or whose driver is broken, answers with an error.
template <typename T, typename F, typename... Ts>
std::vector<T> enumerate(const F &List, Ts... Keys) {
  cl_uint Count = 0;
  if (List.Raw(Keys..., 0, nullptr, &Count) != CL_SUCCESS)
    return {};
  std::vector<T> Items(Count);
  if (List.Raw(Keys..., Count, Items.data(), nullptr) != CL_SUCCESS)
    return {};
  return Items;
}

} // namespace

static Expected<std::unique_ptr<PlatformDriver>> openDriver() {
  if (Error E = openLoader())
    return E;
  const auto Vendors = enumerate<cl_platform_id>(CL.clGetPlatformIDs);
  std::vector<FoundDevice> Devices;
  for (cl_platform_id Vendor : Vendors)
    for (cl_device_id Device : enumerate<cl_device_id>(
             CL.clGetDeviceIDs, Vendor, CL_DEVICE_TYPE_ALL)) {
      cl_device_type Type = 0;
      if (!llvm::errorToBool(
              CL.clGetDeviceInfo.get(Type, Device, CL_DEVICE_TYPE)))
        Devices.push_back(
            {Vendor, Device, (Type & CL_DEVICE_TYPE_CPU) != 0, {}});
    }
  if (Devices.empty())
    return formatError(ErrorKind::DriverUnavailable,
                       "the OpenCL loader found {0} drivers and no device",
                       Vendors.size());
  // Device 0 is a GPU if there is one.
  std::stable_partition(Devices.begin(), Devices.end(),
                        [](const FoundDevice &D) { return !D.IsCPU; });
  return std::make_unique<OpenCLPlatform>(std::move(Devices));
}

} // namespace streamexecutor::opencl

const SE_Plugin *SE_getPlatform_opencl() {
  using namespace streamexecutor;
  SE_DETAIL_RETURN_TABLE("opencl", opencl::openDriver, PlatformDevice);
}
