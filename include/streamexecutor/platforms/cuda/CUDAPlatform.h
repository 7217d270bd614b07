//===- CUDAPlatform.h - NVIDIA GPUs -----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PLATFORMS_CUDA_CUDAPLATFORM_H
#define STREAMEXECUTOR_PLATFORMS_CUDA_CUDAPLATFORM_H

#include "streamexecutor/PlatformDevice.h"

namespace streamexecutor::cuda {

/// Opens libcuda.so.1. Only a program that links the platform in can call this.
Expected<std::unique_ptr<PlatformDriver>> createDriver();

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_PLATFORMS_CUDA_CUDAPLATFORM_H
