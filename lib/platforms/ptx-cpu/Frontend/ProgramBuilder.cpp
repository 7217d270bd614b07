//===- ProgramBuilder.cpp - Appending to a program ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Frontend/ProgramBuilder.h"
#include "llvm/Support/MathExtras.h"

using llvm::StringRef;

namespace streamexecutor::ptxcpu {

Operand ProgramBuilder::getRegister(unsigned Index) {
  Operand O;
  O.Kind = Operand::Register;
  O.Index = Index;
  return O;
}

Operand ProgramBuilder::addRegister(unsigned Bits) {
  P.RegisterBits.push_back(Bits);
  return getRegister(P.RegisterBits.size() - 1);
}

Operand ProgramBuilder::getSpecial(StringRef Name) {
  Operand O;
  O.Source = findSpecialRegister(Name);
  O.Kind = O.Source ? Operand::Special : Operand::Sink;
  return O;
}

Operand ProgramBuilder::getFrameAddress(uint64_t Offset) const {
  Operand O = Frame.plus(Offset);
  O.Home = ptx::Space::Local;
  return O;
}

unsigned ProgramBuilder::addBlock() {
  P.Blocks.emplace_back();
  return P.Blocks.size() - 1;
}

void ProgramBuilder::fallInto(unsigned Target) {
  P.Blocks[Current].Successors.push_back(Target);
  Current = Target;
}

void ProgramBuilder::jump(unsigned Target) {
  fallInto(Target);
  exit();
}

void ProgramBuilder::jumpIf(const Operand &Condition, unsigned Target) {
  if (Condition.Kind != Operand::Register ||
      P.RegisterBits[Condition.Index] != 1)
    return fail(ErrorKind::CompileFailure, "expected a predicate");
  P.Blocks[Current].Condition = Condition;
  P.Blocks[Current].Successors = {Target};
  fallInto(addBlock());
}

void ProgramBuilder::pause(Pause Why, const Operand &Members) {
  fallInto(addBlock());
  P.Blocks[Current].Stop = Why;
  P.Blocks[Current].Condition = Members;
  P.Blocks[Current].Text = Text;
  fallInto(addBlock());
}

void ProgramBuilder::fail(ErrorKind Kind, const Twine &Reason) {
  if (!Failure)
    Failure = consumeAndGetDetails(P.refuse(Kind, Text, Reason));
}

void ProgramBuilder::add(StringRef Name, llvm::ArrayRef<StringRef> Modifiers,
                         std::vector<Operand> Operands) {
  Instruction I;
  I.Operands = std::move(Operands);
  for (const StringRef Modifier : Modifiers)
    if (const std::optional<ptx::Type> T = ptx::parseType(Modifier))
      I.Types.push_back(*T);
    else
      I.Modifiers.push_back(ptx::dropQualifier(Modifier).drop_front());

  if (Name == "mbarrier" && !I.has("arrive") && !I.has("arrive_drop") &&
      (I.has("init") || I.has("inval") || I.has("expect_tx") ||
       I.has("complete_tx")))
    Name = "%mbarrier";
  if (Name != "bar" && Name != "barrier")
    return append(std::move(I), Name);
  if (I.has("warp"))
    return append(std::move(I), "%syncwarp");
  addBarrier(std::move(I));
}

void ProgramBuilder::append(Instruction I, StringRef Name) {
  I.Text = Text;
  I.Meaning = findOpcode(Name, I.Types);
  if (!I.Meaning)
    return fail(ErrorKind::Unsupported,
                "ptx-cpu does not have this instruction");
  const unsigned Flags = I.Meaning->Flags;
  for (size_t N = 0; N < I.Operands.size(); ++N)
    for (const Operand &Part : I.Operands[N].getElements()) {
      if (Part.Kind == Operand::Register)
        (N == 0 && !(Flags & Opcode::NoResult)
             ? static_cast<llvm::SmallVectorImpl<unsigned> &>(I.Defs)
             : I.Uses)
            .push_back(Part.Index);
      P.NeedsWholeWarps |=
          Part.Source && (StringRef(Part.Source->Name).contains("lane") ||
                          StringRef(Part.Source->Name).contains("warp"));
    }
  if (I.has("cc"))
    I.Defs.push_back(Program::Carry);
  if (Flags & Opcode::ReadsCarry)
    I.Uses.push_back(Program::Carry);

  // Old code lets a warp's threads talk through volatile memory, with no
  // barrier.
  P.NeedsWholeWarps |= (Flags & Opcode::Collective) || I.has("volatile");
  if ((Flags & Opcode::Collective) && I.has("sync") && !I.Operands.empty())
    pause(Pause::Converge, Flags & Opcode::Aligned
                               ? Operand::makeInteger(UINT32_MAX)
                               : I.Operands.back());
  P.Blocks[Current].Instructions.push_back(std::move(I));
  ++InstructionCount;
}

void ProgramBuilder::addBarrier(Instruction I) {
  const bool Reduces = I.has("red"), Waits = !I.has("arrive");
  if (I.has("cluster"))
    return fail(ErrorKind::Unsupported, "ptx-cpu does not have clusters");
  if (I.Operands.size() < (Reduces ? 3 : 1))
    return fail(ErrorKind::CompileFailure, "expected more operands");
  const bool IsPlain = Waits && I.Operands.size() == 1 &&
                       I.Operands[0].Kind == Operand::Integer &&
                       I.Operands[0].Bits == 0;
  P.HasNamedBarriers |= !IsPlain;
  P.NeedsWholeWarps |= !IsPlain;

  Instruction Result = I;
  if (Reduces)
    I.Operands.erase(I.Operands.begin());
  append(std::move(I), "%arrive");
  if (Waits)
    pause(Pause::Barrier, {});
  Result.Operands.resize(1);
  if (Reduces)
    append(std::move(Result), "%reduced");
}

void ProgramBuilder::copy(const Operand &To, const Operand &From,
                          uint64_t Bytes) {
  static constexpr const char *Types[] = {".b8", ".b16", ".b32", ".b64",
                                          ".b128"};
  auto IsAddress = [](const Operand &O) {
    return O.Home != ptx::Space::Generic;
  };
  if (IsAddress(To) && IsAddress(From)) {
    const uint64_t Step = llvm::MinAlign(To.Bits | From.Bits | Bytes, 8);
    const Operand Between = addRegister(Step * 8);
    for (uint64_t Done = 0; Done < Bytes; Done += Step) {
      copy(Between, From.plus(Done), Step);
      copy(To.plus(Done), Between, Step);
    }
    return;
  }
  if (!llvm::isPowerOf2_64(Bytes) || Bytes > 16)
    return fail(ErrorKind::CompileFailure,
                "an argument does not match its parameter");

  // Memory has no predicates.
  const Operand &InRegister = IsAddress(To) ? From : To;
  const bool IsPredicate = InRegister.Kind == Operand::Register &&
                           P.RegisterBits[InRegister.Index] == 1;
  const char *Type = Types[llvm::Log2_64(Bytes)];
  if (!IsAddress(To) && !IsAddress(From))
    return add("mov", {IsPredicate ? ".pred" : Type}, {To, From});
  const Operand Stored = IsPredicate ? addRegister(16) : InRegister;
  if (IsPredicate && IsAddress(To))
    add("selp", {".b16"},
        {Stored, Operand::makeInteger(1), Operand::makeInteger(0), From});
  add(IsAddress(To) ? "st" : "ld", {Type},
      {IsAddress(To) ? To : Stored, IsAddress(To) ? Stored : From});
  if (IsPredicate && IsAddress(From))
    add("setp", {".ne", ".b16"}, {To, Stored, Operand::makeInteger(0)});
}

} // namespace streamexecutor::ptxcpu
