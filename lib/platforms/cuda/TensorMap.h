//===- TensorMap.h - The driver's tensor maps -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_TENSORMAP_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_TENSORMAP_H

#include "streamexecutor/Error.h"
#include "streamexecutor/PlatformTypes.h"

namespace streamexecutor::cuda {

/// Needs the context current.
Error encodeInDriver(void *Address, const SE_TensorLayout &Layout,
                     SE_TensorMap &Map);

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_TENSORMAP_H
