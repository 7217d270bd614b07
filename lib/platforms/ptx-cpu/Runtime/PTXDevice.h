//===- PTXDevice.h - The device that runs PTX on the CPU --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_PTXDEVICE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_PTXDEVICE_H

#include "CPU/CPUDevice.h"
#include "platforms/ptx-cpu/Checker/LaunchChecker.h"
#include "platforms/ptx-cpu/Runtime/Settings.h"
#include "platforms/ptx-cpu/Runtime/Watchdog.h"

namespace streamexecutor::ptxcpu {

class PTXDevice : public detail::CPUDevice {
public:
  explicit PTXDevice(Settings Options);

  /// Has a launch that runs for longer than \p Limit lose the device.
  Error limitLaunches(std::chrono::duration<double> Limit);

  Error abandonWork(const char *Cause) override;
  Error checkForLoss() override { return getFault(); }
  Error encodeTensorMap(void *Address, const SE_TensorLayout &Layout,
                        SE_TensorMap &Map) override;
  Expected<void *> allocate(SE_ObjectKind Kind, size_t Bytes) override;
  Expected<void *> registerHostMemory(void *Address, size_t Bytes) override;
  Expected<void *> borrow(const SE_Native &Native) override;
  void destroy(SE_ObjectKind Kind, void *Handle) override;
  Error loadModule(const SE_Image &Image, SE_ModuleInfo &Info) override;
  Error resetModule(void *Module) override;
  Error getKernel(void *Module, const char *Name, SE_KernelInfo &Info) override;
  Expected<uint32_t> getOccupancy(void *Handle, uint32_t Threads,
                                  size_t SharedBytes) override;
  Expected<uint32_t> getClusterOccupancy(const SE_Launch &Launch) override;
  Error launch(void *Stream, const SE_Launch &Launch) override;
  Error checkCommand(const SE_Command &Command) override;
  Error getVariable(void *Module, const char *Name, SE_Memory &Memory) override;
  Error exportModule(void *Module, SE_Image &Image) override;

private:
  /// What the checker needs to run \p Launch, or null if it is not checked.
  virtual std::unique_ptr<CheckRequest>
  prepareCheck(void * /*Stream*/, const SE_Launch & /*Launch*/) {
    return nullptr;
  }

  /// Lets code that checks its accesses reach \p Memory, and passes that on.
  Expected<void *> track(Expected<void *> Memory, size_t Bytes) const;

  const Settings Options;
  Watchdog Timer;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_PTXDEVICE_H
