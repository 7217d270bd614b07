//===- ConditionKernel.h - The kernel that tests a flag ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_CONDITIONKERNEL_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_CONDITIONKERNEL_H

#include "platforms/cuda/OwnKernel.h"

namespace streamexecutor::cuda {

/// Only device code can set a conditional node's value. This is the kernel
/// `(CUgraphConditionalHandle, const int32_t *Flag)`, of one thread, that does.
class ConditionKernel {
public:
  /// Loads it the first time, which waits for the context. That must be
  /// current. If \p Waits, it may be launched programmatically.
  Expected<CUfunction> get(bool Waits);
  void close() { Kernel.close(); }

private:
  OwnKernel Kernel;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_CONDITIONKERNEL_H
