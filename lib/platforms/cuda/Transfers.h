//===- Transfers.h - Copies and fills ---------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// All of this needs the context current.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_TRANSFERS_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_TRANSFERS_H

#include "platforms/cuda/Driver.h"
#include "platforms/cuda/Peers.h"

namespace streamexecutor::cuda {

CUDA_MEMCPY3D translateCopy(const SE_Copy &Copy);
CUDA_MEMSET_NODE_PARAMS translateFill(const SE_Fill &Fill);

Error submitCopy(CUstream Stream, const SE_Copy &Copy);
/// Copies between two GPUs, with or without peer access. It cannot be captured.
Error submitPeerCopy(CUstream Stream, const SE_Copy &Copy, Route Ends);
Error submitFill(CUstream Stream, const SE_Fill &Fill);

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_TRANSFERS_H
