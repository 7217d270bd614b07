//===- TensorLayout.h - The rules of a tensor map -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_MEMORY_TENSORLAYOUT_H
#define STREAMEXECUTOR_LIB_CORE_MEMORY_TENSORLAYOUT_H

#include "streamexecutor/Error.h"
#include "streamexecutor/PlatformTypes.h"

namespace streamexecutor::detail {

/// Checks \p Given, for a tensor that starts where \p Memory does and lies
/// within it. Gives it as a platform takes it: with its defaults filled in, and
/// zeros for all that is ignored.
Expected<SE_TensorLayout> checkTensorLayout(const SE_TensorLayout &Given,
                                            const SE_Memory &Memory,
                                            const SE_DeviceProperties &Device);

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_MEMORY_TENSORLAYOUT_H
