//===- SplitRegisters.cpp - One register for each use of one --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Analysis/SplitRegisters.h"
#include "platforms/ptx-cpu/Analysis/Liveness.h"
#include "platforms/ptx-cpu/IR/Program.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/IntEqClasses.h"

namespace streamexecutor::ptxcpu {

namespace {

/// Gives each write, and each register at the start of each block, a new
/// number. Those that meet along an edge are then made one.
class RegisterSplitter {
public:
  explicit RegisterSplitter(Program &P)
      : P(P), Live(P), AtStart(P.Blocks.size()), Leaving(P.Blocks.size()),
        Widths(P.RegisterBits.begin(), P.RegisterBits.begin() + FixedCount),
        Same(FixedCount) {}

  void run() {
    findLoopExits();
    for (unsigned Index = 0; Index < P.Blocks.size(); ++Index)
      for (const unsigned R : Live.getLiveIn(Index))
        AtStart[Index][R] = addValue(R);
    for (unsigned Index = 0; Index < P.Blocks.size(); ++Index)
      renumber(Index);

    Same.compress();
    P.RegisterBits.resize(Same.getNumClasses());
    for (unsigned Value = 0; Value < Widths.size(); ++Value)
      P.RegisterBits[Same[Value]] = Widths[Value];
    auto GetClass = [&](unsigned Value) { return Same[Value]; };
    auto Finish = [&](Instruction &I) {
      for (Operand &O : I.Operands)
        replace(O, GetClass);
      I.findRegisters();
    };
    for (Block &B : P.Blocks) {
      llvm::for_each(B.Instructions, Finish);
      replace(B.Condition, GetClass);
      if (B.Offer)
        Finish(*B.Offer);
    }
  }

private:
  /// The frame pointer and the carry keep their numbers.
  static constexpr unsigned FixedCount = Program::Carry + 1;
  using ValueMap = llvm::DenseMap<unsigned, unsigned>;

  struct Exit {
    unsigned Target = 0;
    IndexSet Registers;
  };

  template <typename F> static void replace(Operand &O, const F &GetNumber) {
    if (O.Kind == Operand::Register)
      O.Index = GetNumber(O.Index);
    for (Operand &Part : O.Parts)
      replace(Part, GetNumber);
  }

  unsigned addValue(unsigned Register) {
    if (Register < FixedCount)
      return Register;
    Widths.push_back(P.RegisterBits[Register]);
    Same.grow(Widths.size());
    return Widths.size() - 1;
  }

  /// A loop's blocks lie together, and its latch comes last.
  void findLoopExits() {
    for (unsigned Latch = 0; Latch < P.Blocks.size(); ++Latch) {
      const llvm::ArrayRef<unsigned> Back = P.Blocks[Latch].Successors;
      if (Back.size() != 1 || Back[0] > Latch)
        continue;
      IndexSet Written;
      for (unsigned Index = Back[0]; Index < Latch; ++Index)
        for (const Instruction &I : P.Blocks[Index].Instructions)
          for (const unsigned R : I.Defs)
            if (R >= FixedCount)
              Written.set(R);
      for (unsigned Index = Back[0]; Index < Latch; ++Index)
        for (const unsigned Target : P.Blocks[Index].Successors)
          if (Target > Latch && !Leaving[Index].Target)
            Leaving[Index] = {Target, Written & Live.getLiveIn(Target)};
    }
  }

  unsigned addCopy(Block &B, unsigned Register, unsigned Value) {
    const uint8_t Bits = P.RegisterBits[Register];
    const unsigned Made = addValue(Register);
    Instruction &Copy = B.Instructions.emplace_back();
    Copy.Types = {{Bits == 1 ? ptx::Type::Predicate : ptx::Type::Bits, Bits}};
    Copy.Meaning = takeOpcode("mov", Copy);
    Copy.Operands = {Operand::makeRegister(Made, Bits),
                     Operand::makeRegister(Value, Bits)};
    return Made;
  }

  void renumber(unsigned Index) {
    Block &B = P.Blocks[Index];
    ValueMap Latest = AtStart[Index];
    auto Read = [&](unsigned R) {
      return R < FixedCount ? R : Latest.lookup(R);
    };
    auto Write = [&](unsigned R) { return Latest[R] = addValue(R); };
    for (Instruction &I : B.Instructions) {
      // What accumulates stays in its register.
      const bool HasResult =
          !I.Operands.empty() &&
          !I.Meaning->is(Opcode::NoResult | Opcode::Accumulates);
      for (Operand &O : llvm::drop_begin(I.Operands, HasResult))
        replace(O, Read);
      if (HasResult)
        replace(I.Operands[0], Write);
    }
    replace(B.Condition, Read);
    if (B.Offer)
      for (Operand &O : B.Offer->Operands)
        replace(O, Read);

    const Exit &Out = Leaving[Index];
    for (const unsigned Target : B.Successors)
      for (const unsigned R : Live.getLiveIn(Target))
        Same.join(AtStart[Target][R],
                  Target == Out.Target && Out.Registers.test(R)
                      ? addCopy(B, R, Read(R))
                      : Read(R));
  }

  Program &P;
  const Liveness Live;
  std::vector<ValueMap> AtStart;
  /// For a block that may leave a loop: what the loop writes and is read after.
  std::vector<Exit> Leaving;
  /// Of each value.
  std::vector<unsigned> Widths;
  llvm::IntEqClasses Same;
};

} // namespace

Program splitRegisters(Program P) {
  RegisterSplitter(P).run();
  return P;
}

} // namespace streamexecutor::ptxcpu
