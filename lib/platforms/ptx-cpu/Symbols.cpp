//===- Symbols.cpp - A module's functions and variables -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Symbols.h"
#include "Support/Errors.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/bit.h"
#include "llvm/Support/MathExtras.h"

#include <cstring>

using llvm::StringRef;

namespace streamexecutor::ptxcpu {

uint64_t encodeConstant(uint64_t Bits, bool IsSingle, bool IsDouble,
                        ptx::Type T) {
  const bool IsReal = IsSingle || IsDouble;
  // An integer stands for a small float's bits, and a float for its own bits
  // where they fit a type that has no meaning.
  if (T.isFloat() ? !IsReal && T.LaneBits < 32
                  : !IsReal || T.getBits() == (IsSingle ? 32U : 64U))
    return Bits;
  if (IsReal && T.LaneBits == (IsSingle ? 32 : 64))
    return Bits;
  llvm::APFloat Real(IsSingle   ? llvm::bit_cast<float>(uint32_t(Bits))
                     : IsDouble ? llvm::bit_cast<double>(Bits)
                                : double(int64_t(Bits)));
  bool IsInexact = false;
  Real.convert(T.LaneBits == 64              ? llvm::APFloat::IEEEdouble()
               : T.LaneBits == 32            ? llvm::APFloat::IEEEsingle()
               : T.Kind == ptx::Type::BFloat ? llvm::APFloat::BFloat()
                                             : llvm::APFloat::IEEEhalf(),
               llvm::APFloat::rmNearestTiesToEven, &IsInexact);
  return Real.bitcastToAPInt().getZExtValue();
}

static bool hasMemory(const ptx::Variable &V) {
  return (V.Where == ptx::Space::Global || V.Where == ptx::Space::Constant) &&
         !V.IsExtern && V.Element.Kind != ptx::Type::Opaque;
}

Error Symbols::load(StringRef Source) {
  if (Error E = ptx::parseModule(Source).moveInto(Parsed))
    return E;
  for (const ptx::Function &F : Parsed.Functions) {
    Function &Known = Functions[F.Name];
    if (Known.Declaration && F.Body.empty())
      continue;
    Known.Declaration = &F;
    Known.Address = 16 * (&F - Parsed.Functions.data() + 1);
    if (Error E = ptx::parseBody(Parsed, F).moveInto(Known.Body))
      return E;
  }
  for (const auto &[Alias, Target] : Parsed.Aliases)
    Aliases[Alias] = Target;
  for (const auto &F : Functions)
    for (const ptx::Instruction &I : F.second.Body.Instructions)
      if (I.Opcode != "call")
        for (const ptx::Operand &O : I.Operands)
          takeAddress(O);

  for (const ptx::Variable &V : Parsed.Variables)
    if (Variable &Known = Variables[V.Name]; !Known.Declaration || !V.IsExtern)
      Known.Declaration = &V;
  for (const auto &F : Functions)
    for (const ptx::Scope &Scope : F.second.Body.Scopes)
      for (const ptx::Variable &V : Scope.Variables)
        if (V.Where == ptx::Space::Global || V.Where == ptx::Space::Constant)
          Statics[&V].Declaration = &V;

  // An initializer may hold the address of any variable.
  std::vector<Variable *> All;
  for (auto &V : Variables)
    All.push_back(&V.second);
  for (auto &V : Statics)
    All.push_back(&V.second);
  llvm::erase_if(All,
                 [](const Variable *V) { return !hasMemory(*V->Declaration); });
  for (Variable *V : All)
    if (Error E = measure(*V))
      return E;
  if (Error E = allocate(All))
    return E;
  for (Variable *V : All)
    if (Error E = initialize(*V))
      return E;
  summarizeFunctions();
  return Error::success();
}

const Symbols::Function *Symbols::findFunction(StringRef Name) const {
  const auto Found =
      Functions.find(Aliases.count(Name) ? Aliases.lookup(Name) : Name);
  return Found == Functions.end() ? nullptr : &Found->second;
}

const Symbols::Function *Symbols::takeAddress(const ptx::Operand &O) {
  const Function *Named =
      O.Kind == ptx::Operand::Name ? findFunction(O.Text) : nullptr;
  if (Named)
    Functions[Named->Declaration->Name].IsAddressTaken = true;
  return Named;
}

const Symbols::Variable *Symbols::findVariable(StringRef Name) const {
  const auto Found = Variables.find(Name);
  return Found == Variables.end() ? nullptr : &Found->second;
}

bool Symbols::isConstant(uint64_t Address, uint64_t Bytes) const {
  return llvm::any_of(InBank, [&](const Variable *V) {
    return Bytes <= V->Bytes && Address - V->getAddress() <= V->Bytes - Bytes;
  });
}

static Expected<ptx::Operand> parseInitializer(StringRef Source,
                                               const ptx::Variable &V) {
  ptx::Lexer Tokens(Source, V.Initializer);
  ptx::Operand Initializer = ptx::parseOperand(Tokens);
  if (Error E = Tokens.takeError())
    return E;
  return Initializer;
}

Error Symbols::measure(Variable &V) const {
  ptx::Variable Sized = *V.Declaration;
  if (!Sized.Extents.empty() && !Sized.Extents[0] &&
      !Sized.Initializer.empty()) {
    Expected<ptx::Operand> Initializer = parseInitializer(Parsed.Source, Sized);
    if (!Initializer)
      return Initializer.takeError();
    Sized.Extents[0] = Initializer->Parts.size();
  }
  V.Bytes = Sized.getBytes();
  return Error::success();
}

Error Symbols::allocate(llvm::ArrayRef<Variable *> All) {
  auto Refuse = [](const Variable &V) {
    return formatError(ErrorKind::OutOfMemory,
                       "cannot allocate the {0} bytes of '{1}'", V.Bytes,
                       V.Declaration->Name);
  };
  // The checked mode finds an access that runs into the gap after a constant.
  constexpr uint64_t GapBytes = 64;
  std::vector<std::pair<Variable *, uint64_t>> Offsets;
  uint64_t Alignment = 1;
  for (Variable *V : All) {
    if (V->Declaration->Where == ptx::Space::Constant) {
      Alignment = std::max(Alignment, V->Declaration->Alignment);
      Offsets.emplace_back(
          V, llvm::alignTo(ConstantBytes,
                           std::max(V->Declaration->Alignment, GapBytes)));
      ConstantBytes =
          llvm::SaturatingAdd(Offsets.back().second + GapBytes, V->Bytes);
      if (ConstantBytes > INT32_MAX)
        return Refuse(*V);
      continue;
    }
    V->Memory =
        Globals
            .emplace_back(allocateZeroed(V->Bytes, V->Declaration->Alignment))
            .get();
    if (!V->Memory)
      return Refuse(*V);
  }
  if (!Offsets.empty())
    Constants = allocateZeroed(ConstantBytes, Alignment);
  for (const auto &[V, Offset] : Offsets) {
    if (!Constants)
      return Refuse(*V);
    V->Memory = Constants.get() + Offset;
    InBank.push_back(V);
  }
  return Error::success();
}

Error Symbols::initialize(Variable &V) {
  const ptx::Variable &Declared = *V.Declaration;
  if (Declared.Initializer.empty())
    return Error::success();
  auto Refuse = [&](const ptx::Operand &O, const Twine &Reason) {
    return make_error(ErrorKind::CompileFailure,
                      ptx::describePosition(
                          Parsed.Source, O.Text.empty() ? Declared.Name.data()
                                                        : O.Text.data()) +
                          ": " + Reason);
  };

  std::function<Expected<uint64_t>(const ptx::Operand &)> Evaluate =
      [&](const ptx::Operand &O) -> Expected<uint64_t> {
    if (O.Kind <= ptx::Operand::Single)
      return encodeConstant(O.Bits, O.Kind == ptx::Operand::Single,
                            O.Kind == ptx::Operand::Double, Declared.Element);
    if (O.Kind == ptx::Operand::Applied) {
      // This is generic(), which changes nothing here, or a mask of one byte.
      Expected<uint64_t> Inner = Evaluate(O.Parts[0]);
      if (const std::optional<uint64_t> Mask = ptx::parseInteger(O.Text);
          Inner && Mask && *Mask)
        return (*Inner & *Mask) >> __builtin_ctzll(*Mask);
      return Inner ? Expected<uint64_t>(*Inner + O.Bits) : Inner.takeError();
    }
    if (const Variable *Named = findVariable(O.Text); Named && Named->Memory)
      return Named->getAddress() + O.Bits;
    if (const Function *Named = takeAddress(O))
      return Named->Address;
    return Refuse(O, "expected a constant, or the name of a function or of a "
                     "global or constant variable");
  };

  // Each level of braces fills one dimension, whose rest stays zero.
  const uint64_t Unit = Declared.Element.getBytes();
  std::function<Error(const ptx::Operand &, uint64_t, uint64_t, size_t)> Fill =
      [&](const ptx::Operand &O, uint64_t Offset, uint64_t Bytes,
          size_t Depth) -> Error {
    if (O.Kind != ptx::Operand::Vector) {
      Expected<uint64_t> Bits = Evaluate(O);
      if (Bits)
        std::memcpy(V.Memory + Offset, &*Bits,
                    std::min({Unit, Bytes, sizeof(*Bits)}));
      return Bits.takeError();
    }
    const bool IsNested = !O.Parts.empty() &&
                          O.Parts[0].Kind == ptx::Operand::Vector &&
                          Depth < Declared.Extents.size();
    const uint64_t Step =
        IsNested ? Bytes / (Declared.Extents[Depth] ? Declared.Extents[Depth]
                                                    : O.Parts.size())
                 : Unit;
    if (O.Parts.size() * Step > Bytes)
      return Refuse(O, "'" + Declared.Name + "' has too many initializers");
    for (size_t I = 0; I < O.Parts.size(); ++I)
      if (Error E = Fill(O.Parts[I], Offset + I * Step, Step, Depth + 1))
        return E;
    return Error::success();
  };
  Expected<ptx::Operand> Initializer =
      parseInitializer(Parsed.Source, Declared);
  return Initializer ? Fill(*Initializer, 0, V.Bytes, 0)
                     : Initializer.takeError();
}

} // namespace streamexecutor::ptxcpu
