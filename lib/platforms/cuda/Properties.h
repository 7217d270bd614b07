//===- Properties.h - What a GPU can do -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_PROPERTIES_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_PROPERTIES_H

#include "platforms/cuda/Driver.h"

namespace streamexecutor::cuda {

struct DeviceDescription {
  SE_DeviceProperties Properties;
  bool HasPools;
  /// Whether the GPU uses the host's page tables, and so needs nothing pinned.
  bool ReachesPageableMemory;
};

Expected<DeviceDescription> describeDevice(CUdevice Device);

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_PROPERTIES_H
