//===- Driver.cpp - libcuda, opened at run time ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Driver.h"
#include "Support/SharedLibrary.h"
#include <mutex>

namespace streamexecutor::cuda {

DriverAPI Driver;

static ErrorKind classify(CUresult Result) {
  // These leave the context unusable. They are numbers, since no one version of
  // cuda.h names them all.
  static constexpr int Faults[] = {214, 220, 226, 700, 702, 709, 710, 714,
                                   715, 716, 717, 718, 719, 721, 810, 911};
  if (llvm::is_contained(Faults, Result))
    return ErrorKind::DeviceLost;
  switch (Result) {
  case CUDA_ERROR_INVALID_VALUE:
  case CUDA_ERROR_INVALID_CONTEXT:
  case CUDA_ERROR_INVALID_HANDLE:
  case CUDA_ERROR_INVALID_IMAGE:
  case CUDA_ERROR_NOT_FOUND:
  case CUDA_ERROR_INVALID_CLUSTER_SIZE:
  case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
  case CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE:
  case CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED:
    return ErrorKind::InvalidArgument;
  case CUDA_ERROR_OUT_OF_MEMORY:
    return ErrorKind::OutOfMemory;
  case CUDA_ERROR_INVALID_PTX:
  case CUDA_ERROR_INVALID_SOURCE:
    return ErrorKind::CompileFailure;
  case CUDA_ERROR_NOT_SUPPORTED:
  case CUDA_ERROR_NO_BINARY_FOR_GPU:
  case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
  case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
  case CUDA_ERROR_JIT_COMPILATION_DISABLED:
  case CUDA_ERROR_PEER_ACCESS_UNSUPPORTED:
  case CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED:
    return ErrorKind::Unsupported;
  case CUDA_ERROR_NOT_INITIALIZED:
  case CUDA_ERROR_DEINITIALIZED:
  case CUDA_ERROR_DEVICE_UNAVAILABLE:
  case CUDA_ERROR_NO_DEVICE:
    return ErrorKind::DriverUnavailable;
  default:
    return ErrorKind::Unknown;
  }
}

Error makeError(CUresult Result, const char *Call) {
  const char *Name = nullptr, *Meaning = nullptr;
  if (Driver.cuGetErrorName && Driver.cuGetErrorString) {
    Driver.cuGetErrorName.Raw(Result, &Name);
    Driver.cuGetErrorString.Raw(Result, &Meaning);
  }
  if (!Name || !Meaning)
    return formatError(classify(Result), "{0} gave error {1}", Call,
                       static_cast<int>(Result));
  return formatError(classify(Result), "{0} gave {1} ({2})", Call, Name,
                     Meaning);
}

std::string describeDriverVersion() {
  return llvm::formatv("{0}.{1}", Driver.Version / 1000,
                       Driver.Version % 1000 / 10);
}

static Error bindEntryPoints(const SharedLibrary &Library) {
  PFN_cuGetProcAddress_v12000 GetAddress = nullptr;
  if (Error E = Library.bind(GetAddress, "cuGetProcAddress_v2"))
    return addContext("the driver is older than CUDA 12.0", std::move(E));

  Error Result = Error::success();
  auto Bind = [&](auto &Entry, int Version, bool IsRequired) {
    void *Address = nullptr;
    const CUresult Status =
        GetAddress(Entry.Name, &Address, Version,
                   CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr);
    Entry.Raw = reinterpret_cast<decltype(Entry.Raw)>(Address);
    if (Result || Address || !IsRequired)
      return;
    Result =
        Status == CUDA_ERROR_STUB_LIBRARY
            ? make_error("libcuda.so.1 is the toolkit's stub, not a driver")
            : make_error(Twine("the driver has no ") + Entry.Name);
  };
#define CUDA_REQUIRED(Name, Version) Bind(Driver.Name, Version, true);
#define CUDA_OPTIONAL(Name, Version) Bind(Driver.Name, Version, false);
#include "platforms/cuda/Driver.def"
  return Result;
}

static Error startDriver() {
  Expected<SharedLibrary> Library = SharedLibrary::open("libcuda.so.1");
  if (!Library)
    return Library.takeError();
  if (Error E = bindEntryPoints(*Library))
    return E;
  if (Error E = Driver.cuInit(0))
    return E;
  if (Error E = Driver.cuDeviceGetCount(&Driver.DeviceCount))
    return E;
  return Driver.cuDriverGetVersion(&Driver.Version);
}

Error loadDriver() {
  static std::mutex Mutex;
  std::lock_guard Lock(Mutex);
  if (Error E = Driver.Version ? Error::success() : startDriver())
    return make_error(ErrorKind::DriverUnavailable,
                      consumeAndGetDetails(std::move(E)).Cause);
  return Error::success();
}

} // namespace streamexecutor::cuda
