//===- Driver.h - libcuda, opened at run time -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_DRIVER_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_DRIVER_H

#include "Support/Errors.h"
#include <cudaTypedefs.h>
#include <memory>

namespace streamexecutor::cuda {

/// The error for a result other than success.
Error makeError(CUresult Result, const char *Call);

inline Error check(CUresult Result, const char *Call) {
  return LLVM_LIKELY(Result == CUDA_SUCCESS) ? Error::success()
                                             : makeError(Result, Call);
}

/// One of the driver's functions. Calling it gives an Error; `Raw` gives the
/// driver's own result.
template <typename Pointer> struct EntryPoint;
template <typename... Ts> struct EntryPoint<CUresult (*)(Ts...)> {
  const char *Name;
  CUresult (*Raw)(Ts...) = nullptr;

  Error operator()(Ts... Arguments) const {
    return check(Raw(Arguments...), Name);
  }
  explicit operator bool() const { return Raw; }
};

struct DriverAPI {
#define CUDA_REQUIRED(Name, Version)                                           \
  EntryPoint<PFN_##Name##_v##Version> Name = {#Name};
#define CUDA_OPTIONAL(Name, Version)                                           \
  EntryPoint<PFN_##Name##_v##Version> Name = {#Name};
#include "platforms/cuda/Driver.def"

  /// Such as 12040 for 12.4.
  int Version = 0;
  int DeviceCount = 0;
};

/// Never changes once loadDriver() has succeeded.
extern DriverAPI Driver;

/// Opens and initializes the driver, or says why it is unavailable.
Error loadDriver();

/// Such as "12.4".
std::string describeDriverVersion();

template <auto Destroy> struct Destroyer {
  template <typename T> void operator()(T *Handle) const {
    // After a fault or at exit this fails, and there is nothing left to free.
    (Driver.*Destroy).Raw(Handle);
  }
};

/// A driver's handle, and the entry point that destroys it.
template <typename T, auto Destroy>
class Owned
    : public std::unique_ptr<std::remove_pointer_t<T>, Destroyer<Destroy>> {
public:
  /// Calls a function that gives the handle through its first parameter.
  template <typename F, typename... Ts>
  Error create(const F &Create, Ts... Arguments) {
    T Handle = nullptr;
    if (Error E = Create(&Handle, Arguments...))
      return E;
    this->reset(Handle);
    return Error::success();
  }
};

using OwnedGraph = Owned<CUgraph, &DriverAPI::cuGraphDestroy>;
using OwnedExecutable = Owned<CUgraphExec, &DriverAPI::cuGraphExecDestroy>;
using OwnedModule = Owned<CUmodule, &DriverAPI::cuModuleUnload>;
using OwnedStream = Owned<CUstream, &DriverAPI::cuStreamDestroy>;

inline CUdeviceptr toDevicePointer(const void *Handle) {
  return reinterpret_cast<CUdeviceptr>(Handle);
}
inline void *toHandle(CUdeviceptr Pointer) {
  return reinterpret_cast<void *>(Pointer);
}

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_DRIVER_H
