//===- WholeKernel.h - A kernel as one piece of code ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_WHOLEKERNEL_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_WHOLEKERNEL_H

#include "platforms/ptx-cpu/Analysis/Analysis.h"
#include "platforms/ptx-cpu/CodeGen/CodeUnit.h"
#include "platforms/ptx-cpu/CodeGen/State.h"
#include "llvm/ADT/DenseMap.h"

namespace streamexecutor::ptxcpu {

/// Compiles a kernel with its control flow, which makes the fastest code for
/// one that is short and has few registers. It takes more than linear time.
class WholeKernel {
public:
  /// Whether every instruction has a lowering.
  static bool isPossible(const Program &P);

  WholeKernel(const Program &Source, const Variant &V);
  WholeKernel(const WholeKernel &) = delete;
  WholeKernel &operator=(const WholeKernel &) = delete;

  /// Whether lanes may be parked in so many places that choosing the next block
  /// would take far more code than the instructions do.
  bool isTangled() const;

  /// Its one function has the type KernelCode.
  CodeUnit &getUnit() { return Unit; }
  const CodeLayout &getLayout() const { return Layout; }

private:
  friend class FunctionEmitter;

  Error emit(llvm::Module &M) const;

  const Program P;
  const Variant V;
  const Analysis Facts;
  CodeLayout Layout;
  /// Where a warp saves each register that lives across a pause.
  llvm::DenseMap<unsigned, uint64_t> SavedAt;
  CodeUnit Unit;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_WHOLEKERNEL_H
