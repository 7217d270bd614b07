//===- Optimize.h - The passes that generated code gets ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_OPTIMIZE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_OPTIMIZE_H

#include "streamexecutor/Error.h"

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace streamexecutor::ptxcpu {

Error optimize(llvm::Module &M, llvm::TargetMachine &Machine);

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_OPTIMIZE_H
