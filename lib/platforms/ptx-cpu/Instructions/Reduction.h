//===- Reduction.h - Combining a run of elements with another -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_REDUCTION_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_REDUCTION_H

#include "platforms/ptx-cpu/IR/Decoder.h"
#include "streamexecutor/PlatformTypes.h"

namespace streamexecutor::ptxcpu {

/// Combines each element at \p From with its counterpart at \p To, atomically.
using Reducer = void (*)(char *To, const char *From, size_t Bytes);

/// Takes the modifier, such as `.add`, that names a bulk reduction.
Mod takeReduction(Decoder &D);

/// Null if bulk reductions do not have that operation for that type.
Reducer findReducer(Mod Operation, SE_TensorElement Element);

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_REDUCTION_H
