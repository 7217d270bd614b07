//===- Function.h - A loaded kernel -----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_FUNCTION_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_FUNCTION_H

#include "platforms/cuda/Context.h"
#include <atomic>

namespace streamexecutor::cuda {

/// A launch's attributes, as the driver takes them.
llvm::SmallVector<CUlaunchAttribute, 5>
translateAttributes(const SE_LaunchAttributes *Attributes);

/// A CUfunction, and what is known of the limits that the driver keeps for it.
/// Limits only grow, so that no thread's launch is refused for another's.
class Function {
public:
  Function(CUcontext Context, CUfunction Handle)
      : Context(Context), Handle(Handle) {}

  CUfunction get() const { return Handle; }

  /// Whether the limit is known to allow this much dynamic shared memory.
  bool allows(size_t SharedBytes) const {
    return SharedBytes <= SharedLimit.load(std::memory_order_acquire);
  }
  Error allow(size_t SharedBytes) {
    return allows(SharedBytes) ? Error::success() : raiseLimit(SharedBytes);
  }
  /// Asks the driver for the limit, and raises it if it is too low.
  Error raiseLimit(size_t SharedBytes);

  /// Raises whatever limits \p Launch needs.
  Error prepare(const SE_Launch &Launch);

private:
  const CUcontext Context;
  const CUfunction Handle;
  std::atomic<size_t> SharedLimit{0};
  std::atomic<bool> AllowsLargeClusters{false};
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_FUNCTION_H
