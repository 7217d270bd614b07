//===- CheckingDevice.h - The device under SE_CHECK -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_CHECKINGDEVICE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_CHECKINGDEVICE_H

#include "platforms/ptx-cpu/Checker/DeviceChecker.h"
#include "platforms/ptx-cpu/Runtime/PTXDevice.h"

namespace streamexecutor::ptxcpu {

/// Shows all of its work to a DeviceChecker.
class CheckingDevice final : public PTXDevice {
public:
  explicit CheckingDevice(Settings Options);

  void setCheck(const SE_Check *Check) override;
  void noteBuffer(const SE_BufferNote &Note) override;
  Expected<void *> allocate(SE_ObjectKind Kind, size_t Bytes) override;
  void destroy(SE_ObjectKind Kind, void *Handle) override;
  Error loadModule(const SE_Image &Image, SE_ModuleInfo &Info) override;
  Error copy(void *Stream, const SE_Copy &Copy) override;
  Error fill(void *Stream, const SE_Fill &Fill) override;
  Error callback(void *Stream, const SE_Callback &Callback) override;
  Error record(void *Stream, void *Event) override;
  Error synchronize(void *Stream) override;

private:
  std::unique_ptr<CheckRequest> prepareCheck(void *Stream,
                                             const SE_Launch &Launch) override;

  /// Runs \p Finish after the command that has just been queued.
  template <typename F> Error follow(void *Stream, F Finish);

  DeviceChecker Checker;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_CHECKINGDEVICE_H
