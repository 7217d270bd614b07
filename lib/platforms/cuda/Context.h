//===- Context.h - Calling the driver in a context --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_CONTEXT_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_CONTEXT_H

#include "platforms/cuda/Driver.h"

namespace streamexecutor::cuda {

inline bool isCurrent(CUcontext Context) {
  CUcontext Current = nullptr;
  return Driver.cuCtxGetCurrent.Raw(&Current) == CUDA_SUCCESS &&
         Current == Context;
}

/// Makes a context current, and then puts back the thread's own. Meanwhile the
/// thread's calls do not count against any stream capture in the process, which
/// an allocation would otherwise invalidate.
class ContextScope {
public:
  explicit ContextScope(CUcontext Context) {
    if (!isCurrent(Context)) {
      Status = Driver.cuCtxPushCurrent.Raw(Context);
      IsPushed = Status == CUDA_SUCCESS;
    }
    IsRelaxed =
        Driver.cuThreadExchangeStreamCaptureMode.Raw(&Mode) == CUDA_SUCCESS;
  }
  ContextScope(const ContextScope &) = delete;
  ContextScope &operator=(const ContextScope &) = delete;
  ~ContextScope() {
    if (IsRelaxed)
      Driver.cuThreadExchangeStreamCaptureMode.Raw(&Mode);
    if (CUcontext Popped = nullptr; IsPushed)
      Driver.cuCtxPopCurrent.Raw(&Popped);
  }

  Error getStatus() const {
    return check(Status, Driver.cuCtxPushCurrent.Name);
  }

private:
  CUresult Status = CUDA_SUCCESS;
  CUstreamCaptureMode Mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  bool IsPushed = false;
  bool IsRelaxed = false;
};

/// Runs \p Body, which returns an Error or an Expected, in \p Context.
template <typename F>
auto inContext(CUcontext Context, F Body) -> decltype(Body()) {
  const ContextScope Scope(Context);
  if (Error E = Scope.getStatus())
    return E;
  return Body();
}

/// A reference to a device's primary context, or none.
class PrimaryContext {
public:
  PrimaryContext() = default;
  PrimaryContext(const PrimaryContext &) = delete;
  PrimaryContext &operator=(const PrimaryContext &) = delete;
  ~PrimaryContext() {
    if (Context)
      Driver.cuDevicePrimaryCtxRelease.Raw(Device);
  }

  Error retain(CUdevice Of) {
    Device = Of;
    return Driver.cuDevicePrimaryCtxRetain(&Context, Device);
  }
  CUcontext get() const { return Context; }

private:
  CUdevice Device = 0;
  CUcontext Context = nullptr;
};

inline Expected<CUdevice> getDeviceOf(CUcontext Context) {
  CUdevice Device = 0;
  if (Error E =
          inContext(Context, [&] { return Driver.cuCtxGetDevice(&Device); }))
    return E;
  return Device;
}

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_CONTEXT_H
