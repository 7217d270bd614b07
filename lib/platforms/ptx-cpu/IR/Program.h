//===- Program.h - A kernel as one graph of blocks --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A kernel and all that it calls, with names resolved. There are no guards: a
/// guard is a branch. A function that never waits for other threads may be a
/// routine, which a warp's lanes enter and leave together. Any other is
/// inlined, or is a subroutine, which is jumped to. So barriers and divergence
/// work the same everywhere.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_IR_PROGRAM_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_IR_PROGRAM_H

#include "PTX/LineIndex.h"
#include "PTX/Types.h"
#include "streamexecutor/Error.h"
#include "llvm/ADT/STLExtras.h"

#include <vector>

namespace streamexecutor::ptxcpu {

struct Opcode;
struct SpecialRegister;

/// Its value is that of its register, if it has one, plus Bits.
struct Operand {
  enum KindTy : uint8_t {
    Sink,
    Register,
    Special,
    Integer,
    Single,
    Double,
    Vector
  };

  static Operand makeInteger(uint64_t Bits) {
    Operand O;
    O.Kind = Integer;
    O.Bits = Bits;
    return O;
  }

  Operand plus(uint64_t Offset) const {
    Operand O = *this;
    O.Bits += Offset;
    return O;
  }

  /// A vector's or a pair's parts, or else the operand itself.
  llvm::ArrayRef<Operand> getElements() const {
    return Kind == Vector ? llvm::ArrayRef<Operand>(Parts)
                          : llvm::ArrayRef<Operand>(*this);
  }

  KindTy Kind = Sink;
  bool IsNegated = false;
  /// For a variable's address, its state space.
  ptx::Space Home = ptx::Space::Generic;
  unsigned Index = 0;
  const SpecialRegister *Source = nullptr;
  uint64_t Bits = 0;
  std::vector<Operand> Parts;
};

struct Instruction {
  bool has(llvm::StringRef Modifier) const {
    return llvm::is_contained(Modifiers, Modifier);
  }

  const Opcode *Meaning = nullptr;
  /// Its spelling in the source, or that of the instruction which it comes
  /// from.
  llvm::StringRef Text;
  llvm::SmallVector<ptx::Type, 2> Types;
  /// Those that are not types, with no dot and no qualifier.
  llvm::SmallVector<llvm::StringRef, 3> Modifiers;
  std::vector<Operand> Operands;
  /// Registers.
  llvm::SmallVector<unsigned, 2> Defs;
  llvm::SmallVector<unsigned, 4> Uses;
};

/// Why threads may leave a kernel's code, to come back to it later.
enum class Pause : uint8_t {
  None,
  Barrier,
  /// They are in a loop that may be waiting for other threads.
  Yield,
  /// A warp's operation comes first in the next block, and some of its members
  /// are elsewhere.
  Converge,
};

struct Block {
  /// A block that pauses has none, and one successor.
  std::vector<Instruction> Instructions;
  Pause Stop = Pause::None;
  /// With two successors, the first is taken if this is true. For a pause, it
  /// is the mask of members.
  Operand Condition;
  /// With none, the threads exit.
  llvm::SmallVector<unsigned, 2> Successors;
  /// The spelling of the barrier or the warp's operation that it pauses for.
  llvm::StringRef Text;
};

struct Program {
  static constexpr unsigned FramePointer = 0, Carry = 1;

  /// An error, with the place and the spelling of \p Text.
  Error refuse(ErrorKind Kind, llvm::StringRef Text, const Twine &Reason) const;

  /// The warp's operation that block \p Index pauses for.
  const Instruction &getOperationAfter(unsigned Index) const {
    return Blocks[Blocks[Index].Successors[0]].Instructions[0];
  }

  /// Whether block \p Index pauses for a `bar.warp.sync`.
  bool isWarpBarrier(unsigned Index) const {
    return Blocks[Index].Stop == Pause::Converge &&
           getOperationAfter(Index).has("warp");
  }

  const ptx::LineIndex *Lines = nullptr;
  /// The first is the entry. Of those that a warp's threads are at, the
  /// earliest runs next.
  std::vector<Block> Blocks;
  /// The first block of the kernel, and of each routine. Each one's blocks lie
  /// together.
  std::vector<unsigned> Entries = {0};
  std::vector<unsigned> RegisterBits = {64, 1};

  std::vector<uint64_t> ParameterOffsets;
  uint64_t ParameterBytes = 0;
  /// Where the module's constants lie, if it has any.
  uint64_t ConstantBank = 0;
  uint64_t StaticSharedBytes = 0;
  uint64_t DynamicSharedOffset = 0;
  /// Each thread's local memory. The kernel's own frame is at its top.
  uint64_t LocalBytes = 0;
  uint64_t StackBytes = 0;

  /// Whether any call is a jump.
  bool HasSubroutines = false;
  /// Whether it depends on which threads make up a warp.
  bool NeedsWholeWarps = false;
  /// Whether any barrier is more than barrier 0 of the whole block.
  bool HasNamedBarriers = false;
};

/// Drops unreachable blocks, and sorts the rest so that threads which part meet
/// again as early as they can. Each loop gets one latch, which comes last in
/// it.
Error orderBlocks(Program &P);

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_IR_PROGRAM_H
