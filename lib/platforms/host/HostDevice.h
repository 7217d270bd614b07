//===- HostDevice.h - Running C++ kernels on the CPU ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_HOST_HOSTDEVICE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_HOST_HOSTDEVICE_H

#include "CPU/CPUDevice.h"

namespace streamexecutor::host {

/// Runs host kernels and host functions.
class HostDevice final : public detail::CPUDevice {
public:
  explicit HostDevice(uint32_t Ordinal);

  Error loadModule(const SE_Image &Image, SE_ModuleInfo &Info) override;
  Error getKernel(void *Module, const char *Name, SE_KernelInfo &Info) override;
  void destroy(SE_ObjectKind Kind, void *Handle) override;
  Error launch(void *Stream, const SE_Launch &Launch) override;

  using CPUDevice::isLost;
  using CPUDevice::lose;
};

Expected<std::unique_ptr<PlatformDriver>> openDriver();

} // namespace streamexecutor::host

#endif // STREAMEXECUTOR_LIB_PLATFORMS_HOST_HOSTDEVICE_H
