//===- NativeVariants.h - CUDA's kinds of handle ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PLATFORMS_CUDA_DETAIL_NATIVEVARIANTS_H
#define STREAMEXECUTOR_PLATFORMS_CUDA_DETAIL_NATIVEVARIANTS_H

#include <cstdint>

namespace streamexecutor::cuda::detail {

/// SE_Native::Variant for a kernel.
enum KernelVariant : uint32_t { FunctionHandle = 0, KernelHandle = 1 };

} // namespace streamexecutor::cuda::detail

#endif // STREAMEXECUTOR_PLATFORMS_CUDA_DETAIL_NATIVEVARIANTS_H
