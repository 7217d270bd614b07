//===- Analysis.cpp - Which values differ from lane to lane ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Analysis/Analysis.h"
#include "llvm/Support/MathExtras.h"

namespace streamexecutor::ptxcpu {

Analysis::Analysis(const Program &P, const Variant &V)
    : Liveness(P), P(P), V(V), Registers(P.RegisterBits.size()),
      Frontiers(P.Blocks.size()), Dirty(P.Blocks.size()),
      Meetings(P.Blocks.size()) {
  for (const unsigned Entry : P.Entries)
    Unset |= getLiveIn(Entry);
  findPausesAhead();
  findInvariants();
  findLooseRegisters();
  do {
    HasChanged = false;
    for (unsigned Index = 0; Index < P.Blocks.size(); ++Index)
      visit(Index);
  } while (HasChanged);
  findMissingLanes();
  findDirtyRegisters();
  findLikelyStrides();
}

void Analysis::findInvariants() {
  for (const Block &B : P.Blocks)
    for (const Instruction &I : B.Instructions)
      for (const unsigned R : I.Defs)
        ++Registers[R].DefCount;

  auto IsInvariant = [&](const Operand &O) {
    return llvm::all_of(O.getElements(), [&](const Operand &Part) {
      return !Part.Source || Part.Source->Kind != SpecialRegister::Changing;
    });
  };
  for (const Block &B : P.Blocks)
    for (const Instruction &I : B.Instructions) {
      const bool LoadsParameter =
          (I.Meaning->Flags & Opcode::Loads) && I.Operands.size() == 2 &&
          I.Operands[1].Home == ptx::Space::Parameter && I.Uses.empty();
      if ((LoadsParameter || (I.Meaning->Flags & Opcode::Pure)) &&
          llvm::all_of(I.Operands, IsInvariant) &&
          llvm::all_of(I.Uses,
                       [&](unsigned R) { return Registers[R].IsInvariant; }))
        for (const unsigned R : I.Defs)
          Registers[R].IsInvariant =
              Registers[R].DefCount == 1 && !Unset.test(R);
      if (I.Meaning->Kind == Opcode::Move && I.Defs.size() == 1 &&
          I.Operands.size() == 2)
        Registers[I.Defs[0]].IsAllOnes =
            Registers[I.Defs[0]].IsInvariant && isWholeWarp(I.Operands[1]);
    }
}

void Analysis::findLooseRegisters() {
  auto IsLoose = [&](const Operand &O) {
    return O.Kind == Operand::Register
               ? Registers[O.Index].IsLoose && !O.Bits
               : O.Kind == Operand::Single &&
                     (O.Bits & 0x7FFFFFFF) <= 0x7F800000;
  };
  auto GivesLoose = [&](const Instruction &I) {
    const Opcode::KindTy Kind = I.Meaning->Kind;
    if (I.Types.empty() || I.Types[0].LaneBits != 32 ||
        I.Operands.size() < (Kind == Opcode::Select ? 3 : 2) ||
        I.Operands[0].Kind != Operand::Register ||
        P.RegisterBits[I.Operands[0].Index] != 32)
      return false;
    if (Kind == Opcode::Move || Kind == Opcode::Select)
      return IsLoose(I.Operands[1]) &&
             (Kind == Opcode::Move || IsLoose(I.Operands[2]));
    return (I.Meaning->Flags & Opcode::Arithmetic) &&
           I.Types[0].Kind == ptx::Type::Float;
  };
  do {
    HasChanged = false;
    for (const Block &B : P.Blocks)
      for (const Instruction &I : B.Instructions)
        for (const unsigned R : I.Defs)
          if (Registers[R].IsLoose && !GivesLoose(I)) {
            Registers[R].IsLoose = false;
            HasChanged = true;
          }
  } while (HasChanged);
}

void Analysis::findDirtyRegisters() {
  do {
    HasChanged = false;
    for (unsigned Index = 0; Index < P.Blocks.size(); ++Index) {
      const Block &B = P.Blocks[Index];
      if (B.Stop == Pause::Barrier)
        continue;
      IndexSet Written = Dirty[Index];
      for (const Instruction &I : B.Instructions)
        for (const unsigned R : I.Defs)
          Written.set(R);
      for (const unsigned Successor : B.Successors)
        HasChanged |= Dirty[Successor] |= Written & getLiveIn(Successor);
    }
  } while (HasChanged);
}

void Analysis::findLikelyStrides() {
  IndexSet RuledOut = Unset;
  for (unsigned Index = 0; Index < P.Blocks.size(); ++Index)
    if (getPause(Index) != Pause::None && isScattered(Index))
      RuledOut |= getLiveIn(Index);
  // Each register is taken to have the stride of its first write, until another
  // says otherwise.
  do {
    HasChanged = false;
    for (RegisterInfo &Info : Registers)
      Info.LikelyStep.reset();
    for (unsigned Index = 0; Index < P.Blocks.size(); ++Index)
      for (const Instruction &I : P.Blocks[Index].Instructions)
        for (const unsigned R : I.Defs) {
          if (Registers[R].Step || P.RegisterBits[R] != 64 || RuledOut.test(R))
            continue;
          const Stride Step = getAffineStride(I, /*MustBeSure=*/false);
          Stride &Likely = Registers[R].LikelyStep;
          if (Step && Likely.value_or(*Step) == *Step && !needsMask(R, Index)) {
            Likely = Step;
            continue;
          }
          RuledOut.set(R);
          HasChanged |= std::exchange(Likely, {}).has_value();
        }
  } while (HasChanged);
}

bool Analysis::needsMask(unsigned Register, unsigned InBlock) const {
  for (const unsigned Parked : Frontiers[InBlock])
    if (getLiveIn(Parked).test(Register))
      return !Registers[Register].IsInvariant || !Registers[Register].Step;
  return false;
}

void Analysis::join(unsigned Register, Stride Step) {
  RegisterInfo &Info = Registers[Register];
  if (std::exchange(Info.HasStep, true) && Step != Info.Step)
    Step.reset();
  HasChanged |= std::exchange(Info.Step, Step) != Step;
}

/// The running threads go to \p Targets, and then the earliest block runs.
void Analysis::passFrontier(unsigned From, llvm::ArrayRef<unsigned> Targets) {
  IndexSet Parked = Frontiers[From];
  unsigned Latest = Targets.empty() ? UINT_MAX : 0;
  for (const unsigned Target : Targets) {
    Parked.set(Target);
    Latest = std::max(Latest, Target);
  }
  while (!Parked.empty() && unsigned(Parked.find_first()) <= Latest) {
    const unsigned Next = Parked.find_first();
    Parked.reset(Next);
    HasChanged |= Frontiers[Next] |= Parked;
  }
}

void Analysis::visit(unsigned Index) {
  const Block &B = P.Blocks[Index];
  for (const Instruction &I : B.Instructions) {
    Stride Step = getResultStride(I, Index);
    for (const unsigned R : I.Defs)
      if (!Registers[R].Step || needsMask(R, Index))
        Step.reset();
    for (const unsigned R : I.Defs)
      join(R, Step);
  }
  findMeetings(Index);

  const Pause Why = getPause(Index);
  if (Why != Pause::None && isScattered(Index))
    for (const unsigned R : getLiveIn(Index))
      if (!Registers[R].IsInvariant)
        join(R, std::nullopt);
  if (Why != Pause::None || B.Successors.empty())
    passFrontier(Index, {});
  if (B.Successors.size() == 2 && getStride(B.Condition) != 0)
    passFrontier(Index, B.Successors);
  else if (Why != Pause::Barrier)
    for (const unsigned Successor : B.Successors)
      passFrontier(Index, Successor);
}

Stride Analysis::getStride(const Operand &O) const {
  if (O.Kind == Operand::Register)
    return getStride(O.Index);
  if (O.Kind == Operand::Vector)
    return llvm::all_of(
               O.Parts,
               [&](const Operand &Part) { return getStride(Part) == 0; })
               ? Stride(0)
               : Stride();
  switch (O.Source ? O.Source->Kind : SpecialRegister::Uniform) {
  case SpecialRegister::Uniform:
    return 0;
  case SpecialRegister::ThreadX:
  case SpecialRegister::ThreadYZ:
    return V.IsInRows ? Stride(O.Source->Kind == SpecialRegister::ThreadX)
                      : Stride();
  case SpecialRegister::Lane:
    return 1;
  case SpecialRegister::Frame:
    return P.LocalBytes;
  default:
    return std::nullopt;
  }
}

Stride Analysis::getResultStride(const Instruction &I, unsigned InBlock) const {
  const unsigned Flags = I.Meaning->Flags;
  // Threads that come at different times may see different things.
  if (Meetings[InBlock].IsApart && !(Flags & Opcode::Pure) &&
      !(I.Operands.size() == 2 && I.Operands[1].Home == ptx::Space::Parameter))
    return std::nullopt;
  if ((Flags & Opcode::Agrees) && !I.Operands.empty())
    return !I.has(Mod::Sync) || getStride(I.Operands.back()) == 0 ? Stride(0)
                                                                  : Stride();
  if (!(Flags & (Opcode::Pure | Opcode::Loads)) || I.Operands.empty())
    return std::nullopt;
  // A check must know each lane that it is made for.
  if (V.IsChecked && (Flags & Opcode::Loads) &&
      I.Operands.back().Home != ptx::Space::Parameter)
    return std::nullopt;
  if (llvm::all_of(llvm::drop_begin(I.Operands),
                   [&](const Operand &O) { return getStride(O) == 0; }) &&
      (!(Flags & Opcode::ReadsCarry) || getStride(Program::Carry) == 0))
    return 0;
  const Stride Step = getAffineStride(I, /*MustBeSure=*/true);
  return Step ? Stride(llvm::SignExtend64(*Step, I.Types[0].getBits())) : Step;
}

bool Analysis::widens(const Instruction &I) {
  return I.has(Mod::Wide)
             ? I.Types[0].getBits() == 32
             : I.Meaning->Kind == Opcode::Convert &&
                   I.Types.back().getBits() == 32 && I.Types[0].getBits() == 64;
}

/// Only what is exact in wrapping arithmetic is sure, which widening is not.
Stride Analysis::getAffineStride(const Instruction &I, bool MustBeSure) const {
  const Opcode::KindTy Kind = I.Meaning->Kind;
  if (I.Defs.size() != 1 || I.Types.empty() ||
      I.Operands[0].Kind != Operand::Register)
    return std::nullopt;
  const bool Widens = !MustBeSure && widens(I);
  const unsigned Bits = P.RegisterBits[I.Defs[0]];
  if (Kind != Opcode::ConvertAddress &&
      I.Modifiers.size() != (I.has(Mod::Lo) || (Widens && I.has(Mod::Wide))))
    return std::nullopt;
  if (Bits > 64 || (!Widens && Bits != I.Types[0].getBits()) ||
      llvm::any_of(I.Types, [&](ptx::Type T) {
        return !T.isInteger() || T.Lanes > 1 || (!Widens && T.getBits() < Bits);
      }))
    return std::nullopt;

  uint64_t Steps[4] = {}, Constants[4] = {};
  bool IsConstant[4] = {};
  for (size_t N = 1; N < I.Operands.size(); ++N) {
    const Operand &O = I.Operands[N];
    const bool IsWidened = Widens && N < 3;
    Stride Step = getStride(O);
    if (!Step && !MustBeSure && !IsWidened && O.Kind == Operand::Register)
      Step = getLikelyStride(O.Index);
    if (N > 3 || !Step ||
        (*Step && O.Kind == Operand::Register &&
         P.RegisterBits[O.Index] < (IsWidened ? 32 : Bits)) ||
        (IsWidened && (N == 1 ? !llvm::isInt<24>(*Step) : *Step != 0)))
      return std::nullopt;
    Steps[N] = *Step;
    IsConstant[N] =
        O.Kind == Operand::Integer && (!IsWidened || llvm::isUInt<31>(O.Bits));
    Constants[N] = O.Bits;
  }
  if (Kind == Opcode::Move || Kind == Opcode::Convert ||
      Kind == Opcode::ConvertAddress)
    return Steps[1];
  if (Kind == Opcode::Add || Kind == Opcode::Subtract)
    return Kind == Opcode::Add ? Steps[1] + Steps[2] : Steps[1] - Steps[2];
  if (Kind == Opcode::ShiftLeft && IsConstant[2] && Constants[2] < Bits)
    return Steps[1] << Constants[2];
  if (Kind == Opcode::Multiply && (!Steps[1] || IsConstant[2]) &&
      (!Steps[2] || IsConstant[1]))
    return Steps[1] * Constants[2] + Steps[2] * Constants[1] + Steps[3];
  return std::nullopt;
}

} // namespace streamexecutor::ptxcpu
