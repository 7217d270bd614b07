//===- CUDAPlatform.h - NVIDIA GPUs -----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PLATFORMS_CUDA_CUDAPLATFORM_H
#define STREAMEXECUTOR_PLATFORMS_CUDA_CUDAPLATFORM_H

#include "streamexecutor/detail/PluginDevice.h"

/// The table of the platform that is linked in.
extern "C" const SE_Plugin *SE_getPlatform_cuda();

namespace streamexecutor::cuda {

/// Opens libcuda.so.1. Only a program that links the platform in can call this.
inline Expected<std::unique_ptr<PlatformDriver>> createDriver() {
  return streamexecutor::detail::startDriver(*SE_getPlatform_cuda());
}

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_PLATFORMS_CUDA_CUDAPLATFORM_H
