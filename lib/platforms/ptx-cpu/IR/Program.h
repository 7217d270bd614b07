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
#include "Support/Movable.h"
#include "platforms/ptx-cpu/IR/Modifier.h"
#include "platforms/ptx-cpu/IR/Opcode.h"
#include "streamexecutor/Error.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/LEB128.h"

#include <climits>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace streamexecutor::ptxcpu {

constexpr unsigned WarpSize = 32;
constexpr unsigned MaxThreadsPerBlock = 1024;
constexpr unsigned MaxBlocksPerCluster = 16;
constexpr unsigned NamedBarrierCount = 16, WarpsPerGroup = 4;

/// The hidden barrier at which a warp meets the rest of its warpgroup.
constexpr unsigned getWarpgroupBarrier(unsigned Warp) {
  return NamedBarrierCount + Warp / WarpsPerGroup;
}

/// As on a GPU, a shared address has its block's rank in the cluster above so
/// many bits of offset. Compilers count on that.
constexpr unsigned SharedOffsetBits = 24;
constexpr uint32_t SharedOffsetMask = (1U << SharedOffsetBits) - 1;

/// The bytes or halves of a register that a suffix such as `.b3210` names.
struct Selection {
  /// Part 0 is the one that is named last.
  unsigned operator[](unsigned Index) const { return Digits >> 4 * Index & 15; }

  /// Of each part.
  uint8_t Bits = 0;
  uint8_t Count = 0;
  uint16_t Digits = 0;
};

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

  static Operand makeRegister(unsigned Index, unsigned Width) {
    Operand O;
    O.Kind = Register;
    O.Index = Index;
    O.Width = Width;
    return O;
  }

  bool isConstant() const {
    return Kind == Integer || Kind == Single || Kind == Double;
  }
  bool isPredicate() const { return Kind == Register && Width == 1; }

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

  /// Visits what is not a vector, however deep it lies.
  template <typename F> void forEachLeaf(const F &Visit) const {
    if (Kind != Vector)
      Visit(*this);
    for (const Operand &Part : Parts)
      Part.forEachLeaf(Visit);
  }

  KindTy Kind = Sink;
  bool IsNegated = false;
  /// Whether it was written in brackets. `[Map, {X, Y}]` is a Vector of three.
  bool IsAddress = false;
  /// A register's bits.
  uint8_t Width = 0;
  /// For a variable's address, its state space.
  ptx::Space Home = ptx::Space::Generic;
  /// Only an Opcode::Selects has these two, and it applies them itself.
  bool IsMinus = false;
  Selection Selected;
  unsigned Index = 0;
  const SpecialRegister *Source = nullptr;
  uint64_t Bits = 0;
  std::vector<Operand> Parts;
};

/// The bits of a constant of \p Kind, as a value of type \p T.
uint64_t encodeConstant(uint64_t Bits, Operand::KindTy Kind, ptx::Type T);
/// Whether encodeConstant changes no constant of \p Kind.
bool keepsItsBits(Operand::KindTy Kind, ptx::Type T);

/// Adds to a description, such as Instruction::describe makes.
template <typename... T> void appendNumbers(std::string &Key, T... Numbers) {
  uint8_t Bytes[10 * sizeof...(T)];
  size_t Count = 0;
  ((Count +=
    llvm::encodeULEB128(static_cast<uint64_t>(Numbers), Bytes + Count)),
   ...);
  Key.append(reinterpret_cast<const char *>(Bytes), Count);
}

struct Instruction {
  SE_MOVABLE(Instruction);

  bool has(Mod M) const { return llvm::is_contained(Modifiers, M); }
  /// Whether a load or a store must be seen by other threads as it happens.
  bool isStrong() const { return llvm::any_of(Modifiers, isStrongOrder); }

  /// Sets Defs and Uses from the operands.
  void findRegisters();

  /// Appends bytes that differ whenever the instruction's code would, and that
  /// are the same in every process. They leave out its origin.
  void describe(std::string &Key) const;

  const Opcode *Meaning = nullptr;
  /// Where Program::Spellings has the instruction that this comes from.
  unsigned Origin = 0;
  MatrixShape Shape;
  llvm::SmallVector<ptx::Type, 4> Types;
  /// In their order, less those that are part of the opcode's name.
  llvm::SmallVector<Mod, 8> Modifiers;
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
  /// They are in a loop that tests a barrier's phase. Only other threads can
  /// change that, so they pause in every round. Or an Opcode::MayYield has
  /// asked for one such pause.
  Retry,
  /// As Retry, in a loop that nothing but a change of phase can end.
  Sleep,
};

struct Block {
  SE_MOVABLE(Block);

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
  /// For a warp's operation: what tells the scheduler what the lanes bring to
  /// it, if they do pause.
  std::optional<Instruction> Offer;
};

struct Program {
  static constexpr unsigned FramePointer = 0, Carry = 1;

  /// An error, with the place and the spelling of \p Text.
  Error refuse(ErrorKind Kind, llvm::StringRef Text, const Twine &Reason) const;

  /// As Instruction::describe, for what any instruction's code may depend on.
  void describeLayout(std::string &Key) const;
  /// The same for the whole program.
  void describe(std::string &Key) const;

  /// The end of each block counts as one.
  size_t countInstructions() const;

  /// How far a block's shared memory reaches.
  uint64_t getSharedBytes(uint64_t DynamicBytes) const {
    return DynamicBytes ? DynamicSharedOffset + DynamicBytes
                        : StaticSharedBytes;
  }

  /// The warp's operation that block \p Index pauses for.
  const Instruction &getOperationAfter(unsigned Index) const {
    return Blocks[Blocks[Index].Successors[0]].Instructions[0];
  }

  /// Whether block \p Index pauses for a `bar.warp.sync`.
  bool isWarpBarrier(unsigned Index) const {
    return Blocks[Index].Stop == Pause::Converge &&
           getOperationAfter(Index).has(Mod::Warp);
  }

  const ptx::LineIndex *Lines = nullptr;
  /// Instructions' opcodes and modifiers, where they stand in the source.
  std::vector<llvm::StringRef> Spellings;
  /// The first is the entry. Of those that a warp's threads are at, the
  /// earliest runs next.
  std::vector<Block> Blocks;
  /// The first block of the kernel, and of each routine. Each one's blocks lie
  /// together.
  std::vector<unsigned> Entries = {0};
  std::vector<unsigned> RegisterBits = {64, 1};

  std::vector<uint64_t> ParameterOffsets;
  uint64_t ParameterBytes = 0;
  /// Those of the module's variables that it names. Code finds them in this
  /// table, so that it can run in another process.
  std::vector<uint64_t> Addresses;
  /// Where the module's constants lie, if it has any.
  uint64_t ConstantBank = 0;
  /// The size of each static shared variable, by its offset.
  std::map<uint64_t, uint64_t> SharedVariables;
  uint64_t StaticSharedBytes = 0;
  uint64_t DynamicSharedOffset = 0;
  /// Each thread's local memory. The kernel's own frame is at its top.
  uint64_t LocalBytes = 0;
  uint64_t StackBytes = 0;
  /// The part of the stack, at its bottom, that is for `alloca`.
  uint64_t AllocaBytes = 0;

  /// Whether any call is a jump.
  bool HasSubroutines = false;
  /// Whether it depends on which threads make up a warp.
  bool NeedsWholeWarps = false;
  /// Whether any barrier is more than barrier 0 of the whole block.
  bool HasNamedBarriers = false;
  /// Whether it can tell one block's shared memory from another's. If not,
  /// shared addresses leave the rank out.
  bool KnowsOfClusters = false;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_IR_PROGRAM_H
