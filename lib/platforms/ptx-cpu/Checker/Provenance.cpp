//===- Provenance.cpp - Which pointer an address is from ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Checker/Provenance.h"

#include "llvm/ADT/SetVector.h"

namespace streamexecutor::ptxcpu {

Provenance::Provenance(const Program &P) : P(P) {
  for (const Block &B : P.Blocks)
    for (const Instruction &I : B.Instructions)
      for (size_t Index = 0; Index < I.Defs.size(); ++Index)
        if (const std::optional<Root> Found = findRoot(I, Index);
            Found && Roots.size() < MaxRoots &&
            RootNumbers.try_emplace({Found->Kind, Found->Value}, Roots.size())
                .second)
          Roots.push_back(*Found);
}

std::optional<Provenance::Root> Provenance::findRoot(const Instruction &I,
                                                     size_t Index) const {
  if (llvm::StringRef(I.Meaning->Name) == "%address")
    return Root{Root::GlobalVariable, P.Addresses[I.Operands[1].Bits]};
  if (I.Meaning->Kind == Opcode::Move && I.Defs.size() == 1 &&
      I.Operands[1].Source &&
      llvm::StringRef(I.Operands[1].Source->Name) == "%se_shared" &&
      P.SharedVariables.count(I.Operands[1].Bits))
    return Root{Root::SharedVariable, I.Operands[1].Bits};
  if (!I.Meaning->is(Opcode::Loads) || I.Operands.size() < 2 ||
      I.Types[0].getBits() != 64 ||
      I.Defs.size() != I.Operands[0].getElements().size())
    return std::nullopt;
  const Operand &Address = I.Operands[1];
  const uint64_t Offset = Address.Bits + Index * sizeof(uint64_t);
  if (Address.Kind != Operand::Special ||
      Address.Home != ptx::Space::Parameter || Offset >= P.ParameterBytes ||
      P.ParameterBytes - Offset < sizeof(uint64_t))
    return std::nullopt;
  return Root{Root::Parameter, Offset};
}

static PointerSource getEither(PointerSource A, PointerSource B) {
  return {A.Roots | B.Roots, A.MayBeOther || B.MayBeOther};
}

/// A source with neither roots nor anything else has not been reached yet. What
/// mixes pointers keeps their roots, so that `A + (B - A)` is not taken for
/// A's.
PointerSource
Provenance::evaluate(const Instruction &I, size_t Index, uint64_t Pointers,
                     llvm::ArrayRef<PointerSource> Sources) const {
  constexpr PointerSource Other = {0, true};
  if (const std::optional<Root> Found = findRoot(I, Index)) {
    const auto Known = RootNumbers.find({Found->Kind, Found->Value});
    const uint64_t Bit =
        Known == RootNumbers.end() ? 0 : uint64_t(1) << Known->second;
    return Pointers & Bit ? PointerSource{Bit, false} : Other;
  }
  const unsigned Bits = P.RegisterBits[I.Defs[Index]];
  if (!I.Meaning->is(Opcode::Pure) || Bits == 1)
    return Other;

  PointerSource Mixed = Other;
  for (const unsigned R : I.Uses)
    Mixed = getEither(Mixed, Sources[R]);
  if (Bits < 32 || I.Defs.size() != 1 || I.Types.empty() ||
      !llvm::all_of(I.Types, std::mem_fn(&ptx::Type::isInteger)))
    return Mixed;

  auto Get = [&](size_t N) {
    const Operand &O = I.Operands[N];
    return O.Kind == Operand::Register ? Sources[O.Index]
           : O.Kind == Operand::Vector ? Mixed
                                       : Other;
  };
  // Operand \p Base, if the others only add an offset to it.
  auto Advance = [&](size_t Base, bool Commutes) {
    PointerSource Offset;
    for (size_t N = 1; N < I.Operands.size(); ++N) {
      if (!Get(N).Roots && !Get(N).MayBeOther)
        return PointerSource();
      if (N != Base)
        Offset = getEither(Offset, Get(N));
    }
    return !Offset.Roots                  ? Get(Base)
           : Commutes && !Get(Base).Roots ? Offset
                                          : Mixed;
  };
  const llvm::StringRef Name = I.Meaning->Name;
  switch (I.Meaning->Kind) {
  case Opcode::Move:
  case Opcode::ConvertAddress:
    return Get(1);
  case Opcode::Convert:
    return I.Types.back().getBits() < 32 ? Mixed : Get(1);
  case Opcode::Select:
    return getEither(Get(1), Get(2));
  case Opcode::Add:
  case Opcode::Subtract:
    return Advance(1, /*Commutes=*/I.Meaning->Kind == Opcode::Add);
  default:
    if (Name == "mad")
      return Advance(3, /*Commutes=*/false);
    // This aligns a pointer.
    if (Name == "and" && I.Operands[2].Kind == Operand::Integer &&
        llvm::SignExtend64(I.Operands[2].Bits, Bits) < 0)
      return Get(1);
    return Mixed;
  }
}

llvm::ArrayRef<PointerSource> Provenance::trace(uint64_t Pointers) const {
  const std::lock_guard Lock(Mutex);
  std::vector<PointerSource> &Sources = Traced[Pointers];
  if (!Sources.empty())
    return Sources;
  Sources.resize(P.RegisterBits.size());

  std::vector<llvm::SmallVector<const Instruction *, 2>> Users(Sources.size());
  llvm::SetVector<const Instruction *> Pending;
  for (const Block &B : llvm::reverse(P.Blocks))
    for (const Instruction &I : llvm::reverse(B.Instructions)) {
      Pending.insert(&I);
      for (const unsigned R : I.Uses)
        Users[R].push_back(&I);
    }
  while (!Pending.empty()) {
    const Instruction &I = *Pending.pop_back_val();
    for (size_t Index = 0; Index < I.Defs.size(); ++Index) {
      PointerSource &Old = Sources[I.Defs[Index]];
      const PointerSource New =
          getEither(Old, evaluate(I, Index, Pointers, Sources));
      if (New.Roots != Old.Roots || New.MayBeOther != Old.MayBeOther)
        Pending.insert(Users[I.Defs[Index]].begin(),
                       Users[I.Defs[Index]].end());
      Old = New;
    }
  }
  return Sources;
}

} // namespace streamexecutor::ptxcpu
