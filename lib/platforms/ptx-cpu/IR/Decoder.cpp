//===- Decoder.cpp - Reads one instruction's fields -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/IR/Decoder.h"

namespace streamexecutor::ptxcpu {

void Decoder::begin(const Instruction &Next) {
  Current = &Next;
  IsTaken.assign(Next.Modifiers.size(), false);
  OperandsRead = TypesRead = 0;
  IsShapeTaken = false;
}

void Decoder::checkAllTaken() {
  if (Current->Meaning->is(Opcode::Inert))
    return;
  for (size_t I = 0; I < IsTaken.size(); ++I)
    if (!IsTaken[I])
      fail("ptx-cpu does not have '." + getSpelling(Current->Modifiers[I]) +
               "' here",
           ErrorKind::Unsupported);
  if (Current->Shape.M && !IsShapeTaken)
    fail("it takes no shape");
  if (OperandsRead < Current->Operands.size() ||
      std::max<size_t>(TypesRead, 1) < Current->Types.size())
    fail("it has too many operands or types");
}

void Decoder::fail(const Twine &Reason, ErrorKind Kind) {
  assert(Current && "only an instruction can be refused");
  if (!Failure)
    Failure = consumeAndGetDetails(
        P.refuse(Kind, P.Spellings[Current->Origin], Reason));
}

ptx::Type Decoder::type(size_t Index) {
  TypesRead = std::max(TypesRead, Index + 1);
  if (Index < Current->Types.size() && !Current->Types[Index].isOpaque())
    return Current->Types[Index];
  fail("expected a type");
  return U32;
}

const Operand &Decoder::operand(size_t Index) {
  static const Operand None = Operand::makeInteger(0);
  OperandsRead = std::max(OperandsRead, Index + 1);
  if (Index < countOperands())
    return Current->Operands[Index];
  fail("expected at least " + Twine(Index + 1) + " operands");
  return None;
}

MatrixShape Decoder::takeShape() {
  IsShapeTaken = true;
  return Current->Shape;
}

bool Decoder::take(Mod M) {
  bool IsFound = false;
  for (size_t I = 0; I < IsTaken.size(); ++I)
    if (Current->Modifiers[I] == M)
      IsFound = IsTaken[I] = true;
  return IsFound;
}

int Decoder::takeOneOf(llvm::ArrayRef<Mod> Choices) {
  for (size_t I = 0; I < Choices.size(); ++I)
    if (take(Choices[I]))
      return static_cast<int>(I);
  return -1;
}

void Decoder::ignore(llvm::ArrayRef<Mod> Modifiers) {
  for (const Mod M : Modifiers)
    take(M);
}

void Decoder::ignoreHints() {
  ignore({Mod::Weak,   Mod::Volatile, Mod::Relaxed, Mod::Acquire, Mod::Release,
          Mod::AcqRel, Mod::Sc,       Mod::Mmio,    Mod::Cta,     Mod::Cluster,
          Mod::Gpu,    Mod::Sys,      Mod::Gl,      Mod::Ca,      Mod::Cg,
          Mod::Cs,     Mod::Lu,       Mod::Cv,      Mod::Wb,      Mod::Wt,
          Mod::Nc,     Mod::L1,       Mod::L2});
}

size_t Decoder::ignorePolicy() {
  if (!take(Mod::CacheHint) || !countOperands())
    return countOperands();
  operand(countOperands() - 1);
  return countOperands() - 1;
}

Decoder::StateSpace Decoder::takeSpace() {
  for (size_t I = 0; I < IsTaken.size(); ++I)
    if (const Mod M = Current->Modifiers[I];
        getSpace(M) != ptx::Space::Generic && !std::exchange(IsTaken[I], true))
      return {getSpace(M), M == Mod::SharedCluster};
  return {};
}

llvm::ArrayRef<Operand> Decoder::takeVector(const Operand &List) {
  const size_t Count = size_t(1)
                       << (takeOneOf({Mod::V2, Mod::V4, Mod::V8}) + 1);
  if (List.getElements().size() == Count && Count * type().getBytes() <= 32)
    return List.getElements();
  fail("expected " + Twine(Count) + " elements, of at most 32 bytes in all");
  return List;
}

} // namespace streamexecutor::ptxcpu
