//===- Strips.h - Runs of instructions, fused -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A *strip* is a run of instructions that is compiled into one step, because
/// its block has proved hot. Values pass between them in the processor's
/// registers.
///
/// A strip runs all its instructions for one slice before it starts on the
/// next. That cannot be told from running them in lockstep, because only its
/// last may store, and only to a state space that it does not load from. A
/// warp's operation, such as a shuffle, is a strip by itself.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_STRIPS_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_STRIPS_H

#include "platforms/ptx-cpu/Analysis/RowLayout.h"
#include "platforms/ptx-cpu/Analysis/ValueGraph.h"
#include "platforms/ptx-cpu/CodeGen/CodeUnit.h"

namespace streamexecutor::ptxcpu {

/// The strips of one block.
class StripPlan {
public:
  /// An instruction's *guard* is one of these, or for a load with a pattern the
  /// number of an AccessWindow. Its strip declines if it leaves that.
  static constexpr uint32_t Unguarded = UINT32_MAX, InNoStrip = UINT32_MAX - 1;

  /// With \p IsFull, the code is for when all lanes are active. \p Patterns is
  /// then empty, or has one for each instruction. \p Guards always has.
  StripPlan(const Program &P, const RowLayout &Rows, const Liveness &Live,
            unsigned BlockIndex, bool IsFull, bool IsChecked,
            llvm::ArrayRef<AddressPattern> Patterns,
            llvm::ArrayRef<uint32_t> Guards);

  struct Strip {
    /// Among the block's instructions.
    size_t Begin, End;
    /// The registers that it writes and that are read after it.
    std::vector<unsigned> Results;
  };
  llvm::ArrayRef<Strip> getStrips() const { return Strips; }

  /// A function of the type StepCode for each strip. One that finds addresses
  /// which do not fit their pattern declines, and has changed nothing. The unit
  /// refers to this plan.
  CodeUnit makeUnit() const;

private:
  friend class StripEmitter;

  const Program &P;
  const RowLayout &Rows;
  const llvm::ArrayRef<Instruction> Instructions;
  const bool IsFull, IsChecked;
  const llvm::ArrayRef<AddressPattern> Patterns;
  const llvm::ArrayRef<uint32_t> Guards;
  std::vector<Strip> Strips;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_STRIPS_H
