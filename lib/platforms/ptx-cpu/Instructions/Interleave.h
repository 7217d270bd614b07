//===- Interleave.h - Between lanes' vectors and registers ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_INTERLEAVE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_INTERLEAVE_H

#include "platforms/ptx-cpu/CodeGen/Emitter.h"

namespace streamexecutor::ptxcpu {

/// Loads \p Count elements from each lane's address, and returns a vector for
/// each element. If there are several, they have four or eight bytes.
Values loadInterleaved(Emitter &E, llvm::ArrayRef<Value> Addresses,
                       unsigned ElementBytes, unsigned Count);

/// The inverse. The lanes store in their order.
void storeInterleaved(Emitter &E, llvm::ArrayRef<Value> Addresses,
                      llvm::ArrayRef<Value> Elements);

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_INTERLEAVE_H
