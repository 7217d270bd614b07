//===- HostPlatformDevice.h - C++ kernels on the CPU ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PLATFORMS_HOST_HOSTPLATFORMDEVICE_H
#define STREAMEXECUTOR_PLATFORMS_HOST_HOSTPLATFORMDEVICE_H

#include "streamexecutor/detail/CPUDevice.h"

namespace streamexecutor::host {

/// Runs host kernels and host functions. Each stream is a thread.
class HostPlatformDevice : public detail::CPUDevice {
public:
  explicit HostPlatformDevice(uint32_t Ordinal = 0);

  Error loadModule(const SE_Image &Image, SE_ModuleInfo &Info) override;
  Error getKernel(void *Module, const char *Name, SE_KernelInfo &Info) override;
  void destroy(SE_ObjectKind Kind, void *Handle) override;
  Error launch(void *Stream, const SE_Launch &Launch) override;
};

/// The platform. It has one device, or as many as SE_HOST_DEVICES says.
Expected<std::unique_ptr<PlatformDriver>> createDriver();

} // namespace streamexecutor::host

#endif // STREAMEXECUTOR_PLATFORMS_HOST_HOSTPLATFORMDEVICE_H
