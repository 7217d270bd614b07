//===- RowEmitter.h - Registers as rows in memory ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_ROWEMITTER_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_ROWEMITTER_H

#include "platforms/ptx-cpu/CodeGen/Emitter.h"

namespace streamexecutor::ptxcpu {

/// Emits a function of the type StepCode. Its code is a loop over *slices* of
/// the warp, each as wide as one of the processor's vectors, so it is as short
/// as can be and needs as few of the processor's registers.
class RowEmitter : public Emitter {
public:
  /// Whether \p I may run for one slice after another.
  static bool isSliceable(const Instruction &I, bool IsChecked);

  /// Ends the function.
  Error finish();

protected:
  /// With \p IsFull, the code may take it that all lanes are active.
  RowEmitter(const Program &P, llvm::Module &M, size_t Number, bool IsSliced,
             bool IsFull, bool IsChecked);

  /// Emits \p Body once, in a loop over the slices that have an active lane.
  void forEachSlice(llvm::function_ref<void()> Body);

  /// The current slice of a row. Only active lanes are stored. A row's offset
  /// must be known before the loop.
  Value loadRow(Value Offset, unsigned Bits);
  void storeRow(Value Offset, Value New);

  Value locateRow(Value Offset) { return Rows + Offset; }
  /// The second argument.
  Value getData() { return wrap(F.getArg(1)); }

private:
  Value locateSlice(Value Offset, unsigned Bits);

  Value Rows, AllMask;
  /// A predicate's slices are gathered, and its row is stored after the loop: a
  /// load of what several stores wrote would stall.
  struct PredicateRow {
    Value Offset;
    llvm::AllocaInst *Bits;
  };
  std::vector<PredicateRow> Predicates;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_ROWEMITTER_H
