//===- ProgramBuilder.cpp - Appending to a program ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Frontend/ProgramBuilder.h"
#include "platforms/ptx-cpu/IR/Decoder.h"
#include "llvm/Support/MathExtras.h"

using llvm::StringRef;

namespace streamexecutor::ptxcpu {

constexpr uint64_t MaxUnrolledCopies = 64;

Operand ProgramBuilder::addRegister(unsigned Bits) {
  P.RegisterBits.push_back(Bits);
  return getRegister(P.RegisterBits.size() - 1);
}

Operand ProgramBuilder::getAddress(const char *Memory) {
  Operand Address = addRegister(64);
  add("%address", {}, {Address, Operand::makeInteger(P.Addresses.size())});
  P.Addresses.push_back(reinterpret_cast<uintptr_t>(Memory));
  return Address;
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
  if (Condition.Source &&
      StringRef(Condition.Source->Name) == "%is_explicit_cluster") {
    const Operand Copy = addRegister(1);
    add("mov", {".pred"}, {Copy, Condition});
    return jumpIf(Copy, Target);
  }
  if (!Condition.isPredicate())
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
  for (const StringRef Word : Modifiers)
    if (const std::optional<Mod> M = parseModifier(Word.drop_front()))
      I.Modifiers.push_back(*M);
    else if (const std::optional<ptx::Type> T = ptx::parseType(Word))
      I.Types.push_back(*T);
    else if (const auto Shape = MatrixShape::parse(Word.drop_front());
             Shape && !I.Shape.M)
      I.Shape = *Shape;
    else
      return fail(ErrorKind::Unsupported,
                  Name == "bar" || Name == "barrier" || getOpcodeFlags(Name)
                      ? "ptx-cpu does not have '" + Word.str() + "' here"
                      : "ptx-cpu does not have this instruction");

  if (Name != "bar" && Name != "barrier")
    return append(std::move(I), Name);
  if (I.has(Mod::Warp))
    return append(std::move(I), "%syncwarp");
  if (I.has(Mod::Cluster))
    return addClusterBarrier(std::move(I), Name);
  addBarrier(std::move(I));
}

void ProgramBuilder::copySpecials(Operand &O) {
  for (Operand &Part : O.Parts)
    copySpecials(Part);
  if (O.Kind != Operand::Special)
    return;
  Operand Copy = addRegister(64);
  add("mov", {".u64"}, {Copy, O.plus(-O.Bits)});
  Copy.IsAddress = O.IsAddress;
  Copy.Home = O.Home;
  O = Copy.plus(O.Bits);
}

void ProgramBuilder::complete(Instruction &I) {
  if (P.Spellings.empty() || P.Spellings.back().data() != Text.data())
    P.Spellings.push_back(Text);
  I.Origin = P.Spellings.size() - 1;
  I.findRegisters();
  for (const Operand &O : I.Operands)
    O.forEachLeaf([&](const Operand &Leaf) {
      const StringRef Name = Leaf.Source ? Leaf.Source->Name : "";
      P.NeedsWholeWarps |= Name.contains("lane") || Name.contains("warp");
      P.KnowsOfClusters |= Name.contains("cluster");
    });
}

void ProgramBuilder::pauseForWarp(const Instruction &I) {
  const bool IsAligned = I.Meaning->is(Opcode::Aligned);
  // The whole warp has met already.
  if (const std::vector<Instruction> &Before = P.Blocks[Current].Instructions;
      IsAligned && !Before.empty() && Before[0].Meaning->is(Opcode::Aligned))
    return;
  const Operand Members =
      IsAligned ? Operand::makeInteger(UINT32_MAX) : I.Operands.back();
  if (Members.Kind != Operand::Integer &&
      (Members.Width != 32 || Members.Bits || Members.IsNegated))
    return fail(ErrorKind::CompileFailure, "expected a mask of lanes");

  Instruction Offer;
  Offer.Meaning = takeOpcode("%offer", Offer);
  Offer.Operands = {Members};
  if (I.has(Mod::Warp))
    Offer.Modifiers = {Mod::Warp};
  // A value lies between the result and the mask.
  if (!IsAligned && I.Operands.size() > 2 && !I.Types.empty()) {
    Offer.Operands.push_back(I.Operands[1]);
    Offer.Types = {I.Meaning->is(Opcode::Agrees) ? Pred : I.Types[0]};
  }
  complete(Offer);
  pause(Pause::Converge, Members);
  P.Blocks[Current - 1].Offer = std::move(Offer);
}

void ProgramBuilder::append(Instruction I, StringRef Name) {
  I.Meaning = takeOpcode(Name, I);
  if (!I.Meaning)
    return fail(ErrorKind::Unsupported,
                "ptx-cpu does not have this instruction");
  if (I.Meaning->Decode)
    for (Operand &O : I.Operands)
      copySpecials(O);
  const bool MayYield = I.Meaning->is(Opcode::MayYield);
  const Operand Yields = MayYield ? addRegister(1) : Operand();
  if (MayYield)
    I.Operands.insert(I.Operands.begin(), Yields);
  complete(I);
  P.KnowsOfClusters |=
      I.has(Mod::SharedCluster) || Name == "mapa" || Name == "getctarank";

  // Old code lets a warp's threads talk through volatile memory, with no
  // barrier.
  const bool IsCollective = I.Meaning->is(Opcode::Collective);
  P.NeedsWholeWarps |= IsCollective || I.has(Mod::Volatile);
  if (IsCollective && I.has(Mod::Sync) && !I.Operands.empty())
    pauseForWarp(I);
  const bool Meets = I.Meaning->is(Opcode::Meets);
  P.Blocks[Current].Instructions.push_back(std::move(I));
  ++InstructionCount;
  if (Meets) {
    P.HasNamedBarriers = P.NeedsWholeWarps = true;
    pause(Pause::Barrier, {});
  }
  if (MayYield)
    yieldIf(Yields);
}

void ProgramBuilder::yieldIf(Operand Condition) {
  const unsigned After = addBlock();
  Condition.IsNegated = true;
  jumpIf(Condition, After);
  pause(Pause::Retry, {});
  fallInto(After);
}

/// A wait is a loop around a test, as it is for an mbarrier.
void ProgramBuilder::addClusterBarrier(Instruction I, StringRef Name) {
  P.KnowsOfClusters = true;
  if (!I.has(Mod::Wait))
    return append(std::move(I), Name);
  Operand IsOver = addRegister(1);
  I.Operands.insert(I.Operands.begin(), IsOver);
  const unsigned Test = addBlock();
  fallInto(Test);
  append(std::move(I), Name);
  IsOver.IsNegated = true;
  jumpIf(IsOver, Test);
}

void ProgramBuilder::addBarrier(Instruction I) {
  const bool Reduces = I.has(Mod::Red), Waits = !I.has(Mod::Arrive);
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

void ProgramBuilder::copyInLoop(const Operand &To, const Operand &From,
                                uint64_t Bytes, uint64_t Step) {
  const Operand Done = addRegister(64), HasMore = addRegister(1);
  add("mov", {".u64"}, {Done, Operand::makeInteger(0)});
  const unsigned Loop = addBlock();
  fallInto(Loop);
  auto Advance = [&](const Operand &Start) {
    Operand At = addRegister(64);
    add("add", {".u64"}, {At, Start, Done});
    At.Home = Start.Home;
    return At;
  };
  const Operand Target = Advance(To), Source = Advance(From);
  copy(Target, Source, Step);
  add("add", {".u64"}, {Done, Done, Operand::makeInteger(Step)});
  add("setp", {".lt", ".u64"}, {HasMore, Done, Operand::makeInteger(Bytes)});
  jumpIf(HasMore, Loop);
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
    if (Bytes / Step > MaxUnrolledCopies)
      return copyInLoop(To, From, Bytes, Step);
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
  const bool IsPredicate = InRegister.isPredicate();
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
