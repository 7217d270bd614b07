//===- SplitMasks.h - Predicates without mask registers ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_SPLITMASKS_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_SPLITMASKS_H

namespace llvm {
class Function;
} // namespace llvm

namespace streamexecutor::ptxcpu {

/// Rewrites the work on vectors of predicates in pieces of eight lanes. For a
/// processor with no mask registers, LLVM packs a longer one into bytes and
/// unpacks it for each use, which can cost more than all else in a loop.
void splitMasks(llvm::Function &F);

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_SPLITMASKS_H
