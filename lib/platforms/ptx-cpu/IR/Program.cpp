//===- Program.cpp - A kernel as one graph of blocks ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/IR/Program.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/bit.h"

using llvm::StringRef;

namespace streamexecutor::ptxcpu {

bool keepsItsBits(Operand::KindTy Kind, ptx::Type T) {
  // An integer stands for a small float's bits, and a float for its own bits
  // where they fit a type that has no meaning.
  if (Kind == Operand::Integer)
    return !T.isFloat() || T.LaneBits < 32;
  const unsigned Bits = Kind == Operand::Single ? 32 : 64;
  return T.LaneBits == Bits || (!T.isFloat() && T.getBits() == Bits);
}

uint64_t encodeConstant(uint64_t Bits, Operand::KindTy Kind, ptx::Type T) {
  if (keepsItsBits(Kind, T))
    return Bits;
  llvm::APFloat Real(Kind == Operand::Single
                         ? llvm::bit_cast<float>(uint32_t(Bits))
                     : Kind == Operand::Double ? llvm::bit_cast<double>(Bits)
                                               : double(int64_t(Bits)));
  bool IsInexact = false;
  Real.convert(T.LaneBits == 64              ? llvm::APFloat::IEEEdouble()
               : T.LaneBits == 32            ? llvm::APFloat::IEEEsingle()
               : T.Kind == ptx::Type::BFloat ? llvm::APFloat::BFloat()
                                             : llvm::APFloat::IEEEhalf(),
               llvm::APFloat::rmNearestTiesToEven, &IsInexact);
  return Real.bitcastToAPInt().getZExtValue();
}

void Instruction::findRegisters() {
  Defs.clear();
  Uses.clear();
  for (size_t N = 0; N < Operands.size(); ++N) {
    const bool IsResult = N == 0 && !Meaning->is(Opcode::NoResult);
    Operands[N].forEachLeaf([&](const Operand &Leaf) {
      if (Leaf.Kind != Operand::Register)
        return;
      if (IsResult)
        Defs.push_back(Leaf.Index);
      if (!IsResult || Meaning->is(Opcode::Accumulates))
        Uses.push_back(Leaf.Index);
    });
  }
  if (has(Mod::Cc))
    Defs.push_back(Program::Carry);
  if (Meaning->is(Opcode::ReadsCarry))
    Uses.push_back(Program::Carry);
}

Error Program::refuse(ErrorKind Kind, StringRef Text,
                      const Twine &Reason) const {
  return make_error(Kind, Lines->describe(Text.data()) + ": '" +
                              Text.take_front(100) + "': " + Reason);
}

size_t Program::countInstructions() const {
  size_t Count = 0;
  for (const Block &B : Blocks)
    Count += B.Instructions.size() + 1;
  return Count;
}

static void addText(std::string &Key, StringRef Text) {
  appendNumbers(Key, Text.size());
  Key += Text;
}

static void addOperand(std::string &Key, const Operand &O) {
  appendNumbers(Key, O.Kind, O.IsNegated, O.Width, O.Home, O.Index, O.Bits,
                O.Parts.size(), O.IsMinus, O.Selected.Bits, O.Selected.Count,
                O.Selected.Digits);
  if (O.Kind == Operand::Special)
    addText(Key, O.Source->Name);
  for (const Operand &Part : O.Parts)
    addOperand(Key, Part);
}

void Instruction::describe(std::string &Key) const {
  addText(Key, Meaning->Name);
  appendNumbers(Key, Shape.M, Shape.N, Shape.K, Types.size(), Modifiers.size(),
                Operands.size());
  for (const ptx::Type T : Types)
    appendNumbers(Key, T.Kind, T.LaneBits, T.Lanes);
  for (const Mod M : Modifiers)
    appendNumbers(Key, M);
  for (const Operand &O : Operands)
    addOperand(Key, O);
}

void Program::describeLayout(std::string &Key) const {
  appendNumbers(Key, ConstantBank != 0, DynamicSharedOffset, LocalBytes,
                StackBytes, AllocaBytes, HasSubroutines, HasNamedBarriers,
                KnowsOfClusters);
}

void Program::describe(std::string &Key) const {
  describeLayout(Key);
  appendNumbers(Key, Entries.size(), Blocks.size());
  for (const unsigned Entry : Entries)
    appendNumbers(Key, Entry);
  for (const Block &B : Blocks) {
    appendNumbers(Key, B.Stop, B.Successors.size(), B.Instructions.size());
    addOperand(Key, B.Condition);
    addText(Key, B.Text);
    for (const unsigned Successor : B.Successors)
      appendNumbers(Key, Successor);
    for (const Instruction &I : B.Instructions) {
      appendNumbers(Key, I.Origin);
      I.describe(Key);
    }
  }
}

} // namespace streamexecutor::ptxcpu
