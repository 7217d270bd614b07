//===- Names.cpp - What the names in a kernel stand for -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Frontend/Flattener.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using llvm::StringRef;

namespace streamexecutor::ptxcpu {

static bool isInFrame(const ptx::Variable &V) {
  return V.Where == ptx::Space::Local || V.Where == ptx::Space::Parameter;
}

uint64_t Flattener::append(uint64_t &AreaBytes, const ptx::Variable &V) {
  const uint64_t Offset = llvm::alignTo(AreaBytes, V.Alignment);
  AreaBytes = std::min(llvm::SaturatingAdd(Offset, V.getTotalBytes()),
                       ptx::MaxVariableBytes);
  return Offset;
}

void Flattener::declare(Instance &In) {
  auto Declare = [&](unsigned Scope, llvm::ArrayRef<ptx::Variable> Variables) {
    for (const ptx::Variable &V : Variables) {
      In.Names[Scope][V.NameCount ? V.Name.str() + '<' : V.Name.str()]
          .Variable = &V;
      // All of a frame must lie below those of its callees.
      if (isInFrame(V))
        place(In, V);
    }
  };
  for (const ptx::Variable *V : ThreadVariables)
    Declare(0, *V);
  Declare(0, In.F.Declaration->Results);
  if (!In.F.Declaration->HasParametersInBody)
    Declare(0, In.F.Declaration->Parameters);
  for (unsigned Scope = 0; Scope < In.Names.size(); ++Scope) {
    Declare(Scope, In.F.Body.Scopes[Scope].Variables);
    for (const ptx::Label &L : In.F.Body.Scopes[Scope].Labels)
      In.Names[Scope][L.Name].Label = &L;
  }
}

std::pair<Flattener::Instance::Name, uint64_t>
Flattener::lookUp(const Instance &In, StringRef Name) const {
  size_t FirstDigit = Name.size();
  while (FirstDigit && llvm::isDigit(Name[FirstDigit - 1]))
    --FirstDigit;
  // A declaration hides an outer one only from where it stands.
  std::pair<Instance::Name, uint64_t> Later;
  auto IsVisible = [&](const Instance::Name &Found, uint64_t Number) {
    if (!Found.Variable ||
        std::less<>()(Found.Variable->Name.data(), Name.data()))
      return true;
    Later = {Found, Number};
    return false;
  };
  for (unsigned Scope = In.Scope;; Scope = In.F.Body.Scopes[Scope].Parent) {
    if (const auto Found = In.Names[Scope].find(Name);
        Found != In.Names[Scope].end() && IsVisible(Found->second, 0))
      return {Found->second, 0};
    // A range's own name may end in digits.
    for (size_t Split =
             std::max(FirstDigit, std::max<size_t>(Name.size(), 20) - 20);
         Split < Name.size(); ++Split) {
      llvm::SmallString<32> Key = Name.take_front(Split);
      Key.push_back('<');
      const Instance::Name Range = In.Names[Scope].lookup(Key);
      if (uint64_t Number = 0;
          Range.Variable && !Name.drop_front(Split).getAsInteger(10, Number) &&
          Number < *Range.Variable->NameCount && IsVisible(Range, Number))
        return {Range, Number};
    }
    if (Scope == 0)
      break;
  }
  if (Module.getModule().findVariable(Name).Declaration ||
      Module.findFunction(Name))
    return {};
  return Later;
}

Operand Flattener::placeInMemory(const ptx::Variable &V) {
  if (isInFrame(V)) {
    FrameAlignment = std::max(FrameAlignment, V.Alignment);
    const uint64_t Offset = append(FrameTop, V);
    FrameBytes = std::max(FrameBytes, FrameTop);
    return B.getFrameAddress(Offset);
  }

  Operand Address;
  if (V.Where != ptx::Space::Shared) {
    const char *Memory = Module.getMemory(V);
    if (!Memory)
      B.fail(ErrorKind::Unsupported,
             "'" + V.Name + "' is not memory that this module defines");
    Address = B.getAddress(Memory);
  } else if (V.IsExtern) {
    SharedAlignment = std::max(SharedAlignment, V.Alignment);
    Address = ProgramBuilder::getSpecial("%se_dynamic_shared");
  } else {
    if (!SharedOffsets.count(&V)) {
      SharedOffsets[&V] = append(P.StaticSharedBytes, V);
      P.SharedVariables[SharedOffsets[&V]] = V.getTotalBytes();
    }
    Address = ProgramBuilder::getSpecial("%se_shared").plus(SharedOffsets[&V]);
  }
  Address.Home = V.Where;
  return Address;
}

Operand Flattener::place(Instance &In, const ptx::Variable &V,
                         uint64_t Number) {
  if (&In != KernelCopy && ThreadVariables.count(&V))
    return place(*KernelCopy, V, Number);
  if (Number && V.Where != ptx::Space::Register)
    return place(In, V).plus(Number * V.getPitch());
  // Its address is loaded anew at each use.
  if (V.isLasting())
    return placeInMemory(V);
  // Nearly all are these, which need less room than an Operand.
  if (V.NameCount && V.VectorWidth == 1 && V.Extents.empty() &&
      V.Where == ptx::Space::Register &&
      (V.Element.getBits() >= 8 || V.Element.Kind == ptx::Type::Predicate)) {
    unsigned &Index = In.RangeRegisters[{&V, Number}];
    if (!Index)
      Index = B.addRegister(V.Element.getBits()).Index;
    return B.getRegister(Index);
  }
  Operand &Place = In.Places[{&V, Number}];
  if (Place.Kind != Operand::Sink)
    return Place;
  if (In.isInRegister(V))
    return Place = B.addRegister(V.getBytes() * 8);
  if (V.Where != ptx::Space::Register)
    return Place = placeInMemory(V);
  if (!V.Extents.empty() ||
      (V.Element.getBits() < 8 && V.Element.Kind != ptx::Type::Predicate))
    B.fail(ErrorKind::Unsupported,
           "'" + V.Name + "' is not a register that ptx-cpu has");
  if (V.VectorWidth == 1)
    return Place = B.addRegister(V.Element.getBits());
  Place.Kind = Operand::Vector;
  while (Place.Parts.size() < V.VectorWidth)
    Place.Parts.push_back(B.addRegister(V.Element.getBits()));
  return Place;
}

Operand Flattener::resolveName(Instance &In, const ptx::Operand &O) {
  const auto [Local, LocalNumber] = lookUp(In, O.Text);
  const auto [V, Number] = Local.Variable
                               ? ptx::NamedVariable{Local.Variable, LocalNumber}
                               : Module.getModule().findVariable(O.Text);
  if (!V) {
    if (const Symbols::Function *F = Module.findFunction(O.Text))
      return Operand::makeInteger(F->Address);
    if (StringRef Part = O.Text; Part.consume_front("%reserved_smem_offset_"))
      return placeInMemory(ReservedShared)
          .plus(Part == "end" || Part == "cap" ? ReservedShared.getBytes() : 0);
    Operand Special =
        O.Selector.empty() ? ProgramBuilder::getSpecial(O.Text) : Operand();
    if (findSpecialRegister((O.Text + ".x").str())) {
      Special.Kind = Operand::Vector;
      for (const char *Selector : {".x", ".y", ".z"})
        Special.Parts.push_back(
            ProgramBuilder::getSpecial((O.Text + Selector).str()));
      Special.Parts.push_back(Operand::makeInteger(0));
      return select(Special, O);
    }
    if (Special.Kind == Operand::Sink && O.Text != "_")
      B.fail(ErrorKind::CompileFailure,
             "'" + O.Text + O.Selector +
                 "' is not declared, and is no special register of ptx-cpu");
    return Special;
  }

  Operand Place = place(In, *V, Number);
  if (!O.Parts.empty() && O.Parts[0].Kind == ptx::Operand::Integer)
    return Place.plus(O.Parts[0].Bits * V->Element.getBytes() * V->VectorWidth);
  if (!O.Parts.empty()) {
    Operand Element = B.addRegister(64);
    B.add(
        "mad", {".wide", ".s32"},
        {Element, resolve(In, O.Parts[0]),
         Operand::makeInteger(uint64_t(V->Element.getBytes()) * V->VectorWidth),
         Place});
    Element.Home = Place.Home;
    return Element;
  }
  if (O.Selector.empty())
    return Place;
  return select(Place, O);
}

Operand Flattener::select(const Operand &Place, const ptx::Operand &O) {
  if (O.Selector.empty())
    return Place;
  const size_t Selected = O.Selector.size() == 2
                              ? StringRef("xyzwrgba").find(O.Selector[1])
                              : StringRef::npos;
  if (Selected != StringRef::npos && Selected % 4 < Place.Parts.size())
    return Place.Parts[Selected % 4];
  B.fail(ErrorKind::Unsupported,
         "'" + O.Text + "' has no part '" + O.Selector + "'");
  return {};
}

Operand Flattener::resolveSelection(Instance &In, ptx::Operand O) {
  Selection Selected;
  if (const StringRef Digits = O.Selector.substr(2); !Digits.empty()) {
    Selected.Bits = O.Selector[1] == 'b' ? 8 : O.Selector[1] == 'h' ? 16 : 0;
    Selected.Count = Digits.size();
    if (Selected.Bits && Digits.size() <= 4 &&
        !Digits.getAsInteger(16, Selected.Digits))
      O.Selector = {};
  }
  const bool IsMinus = std::exchange(O.IsMinus, false);
  Operand Result = resolve(In, O);
  Result.Selected = Selected;
  Result.IsMinus = IsMinus;
  return Result;
}

Operand Flattener::resolve(Instance &In, const ptx::Operand &O) {
  Operand Result;
  if (O.Kind <= ptx::Operand::Single) {
    Result.Kind = getConstantKind(O);
    Result.Bits = O.Bits;
  } else if (O.Kind == ptx::Operand::Name && !O.IsMinus) {
    Result = resolveName(In, O);
    Result.Bits += O.Bits;
    Result.IsNegated = O.IsNegated;
  } else if (O.Kind == ptx::Operand::Address && O.Parts.size() == 1) {
    Result = resolve(In, O.Parts[0]);
    Result.IsAddress = true;
  } else if (O.Kind == ptx::Operand::Address) {
    Result.Kind = Operand::Vector;
    Result.IsAddress = true;
    for (const ptx::Operand &Part : O.Parts) {
      const Operand Resolved = resolve(In, Part);
      llvm::append_range(Result.Parts, Resolved.getElements());
    }
  } else if (O.Kind == ptx::Operand::Vector || O.Kind == ptx::Operand::Pair ||
             O.Kind == ptx::Operand::List) {
    Result.Kind = Operand::Vector;
    Result.Parts.reserve(O.Parts.size());
    for (const ptx::Operand &Part : O.Parts)
      Result.Parts.push_back(resolve(In, Part));
    if (Result.Parts.size() == 1)
      return Result.Parts[0];
  } else {
    B.fail(ErrorKind::Unsupported,
           "ptx-cpu does not have this kind of operand");
  }
  return Result;
}

unsigned Flattener::getTarget(Instance &In, StringRef Name) {
  if (const ptx::Label *Found = lookUp(In, Name).first.Label)
    return In.Targets[Found];
  B.fail(ErrorKind::CompileFailure, "there is no label '" + Name + "'");
  return B.getBlock();
}

} // namespace streamexecutor::ptxcpu
