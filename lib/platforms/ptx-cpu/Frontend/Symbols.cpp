//===- Symbols.cpp - A module's functions and variables -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Frontend/Symbols.h"
#include "Effects/ImageVariables.h"
#include "Support/Errors.h"
#include "llvm/Support/MathExtras.h"

#include <cstring>

using llvm::StringRef;

namespace streamexecutor::ptxcpu {

static bool hasMemory(const ptx::Variable &V) {
  return V.isLasting() && !V.IsExtern && !V.Element.isOpaque();
}

Error Symbols::load(StringRef Source) {
  if (Error E = ptx::parseModule(Source).moveInto(Parsed))
    return E;
  Functions.resize(Parsed.Functions.size());
  for (size_t I = 0; I < Functions.size(); ++I) {
    Functions[I].Declaration = &Parsed.Functions[I];
    Functions[I].Address = 16 * (I + 1);
  }
  if (Error E = Faults.read(Parsed, [&](const ptx::Function &F, ptx::Body B) {
        Functions[&F - Parsed.Functions.data()].Body = std::move(B);
      }))
    return E;
  for (const Function &F : Functions)
    for (const ptx::Instruction &I : F.Body.Instructions)
      if (I.Opcode != "call")
        for (const ptx::Operand &O : I.Operands)
          takeAddress(O);
  HasThreadVariables = llvm::any_of(Parsed.Variables, isThreadVariable);

  // An initializer may hold the address of any variable.
  const std::vector<Definition> All = listDefinitions();
  for (const Definition &D : All)
    if (D.Declaration->Where == ptx::Space::Global)
      allocateGlobal(D);
  allocateConstants(All);
  std::map<const Function *, ptx::LocalDeclarations> Locals;
  for (const Definition &D : All)
    addFault(D, initialize(D, D.Owner ? &Locals
                                             .try_emplace(D.Owner,
                                                          *D.Owner->Declaration,
                                                          D.Owner->Body)
                                             .first->second
                                      : nullptr));
  keepFirstValues(All);

  for (const Function &F : Functions)
    if (F.IsAddressTaken && !F.Declaration->Body.empty() &&
        !Faults.hasFault(F.Declaration))
      Pointees.push_back(&F);
  summarizeFunctions();
  return Error::success();
}

void Symbols::keepFirstValues(llvm::ArrayRef<Definition> All) {
  uint64_t Total = 0;
  for (const Definition &D : All) {
    Total = llvm::SaturatingAdd(Total, D.Declaration->getTotalBytes());
    if (Total > MaxReusableVariableBytes || !getMemory(*D.Declaration))
      return;
  }
  FirstValues.emplace();
  for (const Definition &D : All) {
    char *Start = getMemory(*D.Declaration);
    FirstValues->emplace_back(
        Start, std::string(Start, D.Declaration->getTotalBytes()));
  }
}

void Symbols::reset() {
  for (const auto &[Start, Bytes] : *FirstValues)
    llvm::copy(Bytes, Start);
}

const Symbols::Function *Symbols::findFunction(StringRef Name) const {
  const ptx::Function *F = Parsed.findFunction(Name);
  return F ? &Functions[F - Parsed.Functions.data()] : nullptr;
}

const Symbols::Function *Symbols::takeAddress(const ptx::Operand &O) {
  const Function *Named =
      O.Kind == ptx::Operand::Name ? findFunction(O.Text) : nullptr;
  if (Named)
    Functions[Named - Functions.data()].IsAddressTaken = true;
  return Named;
}

bool Symbols::isConstant(uint64_t Address, uint64_t Bytes) const {
  return llvm::any_of(InBank, [&](const auto &Range) {
    return Bytes <= Range.second &&
           Address - Range.first <= Range.second - Bytes;
  });
}

std::vector<Symbols::Definition> Symbols::listDefinitions() const {
  std::vector<Definition> All;
  for (const ptx::Variable &V : Parsed.Variables)
    if (hasMemory(V))
      All.push_back({&V});
  for (const Function &F : Functions)
    for (unsigned Scope = 0; Scope < F.Body.Scopes.size(); ++Scope)
      for (const ptx::Variable &V : F.Body.Scopes[Scope].Variables)
        if (hasMemory(V))
          All.push_back({&V, &F, Scope});
  return All;
}

void Symbols::addFault(const Definition &D, Error E) {
  if (D.Owner)
    Faults.add(D.Owner->Declaration, std::move(E));
  else
    Faults.add(D.Declaration, std::move(E));
}

static Error refuseAllocation(const ptx::Variable &V) {
  return formatError(ErrorKind::OutOfMemory,
                     "cannot allocate the {0} bytes of '{1}'",
                     V.getTotalBytes(), V.Name);
}

void Symbols::allocateGlobal(const Definition &D) {
  const ptx::Variable &V = *D.Declaration;
  if (Allocation Bytes = allocateZeroed(V.getTotalBytes(), V.Alignment))
    Memory[&V] = Globals.emplace_back(std::move(Bytes)).get();
  else
    addFault(D, refuseAllocation(V));
}

void Symbols::allocateConstants(std::vector<Definition> All) {
  llvm::erase_if(All, [](const Definition &D) {
    return D.Declaration->Where != ptx::Space::Constant;
  });
  // If the bank overflows, it is the largest that are left out.
  llvm::stable_sort(All, [](const Definition &A, const Definition &B) {
    return A.Declaration->getTotalBytes() < B.Declaration->getTotalBytes();
  });
  // The checked mode finds an access that runs into the gap after a constant.
  constexpr uint64_t GapBytes = 64;
  std::vector<std::pair<Definition, uint64_t>> Offsets;
  uint64_t Alignment = 1, End = 0;
  for (const Definition &D : All) {
    const ptx::Variable &V = *D.Declaration;
    const uint64_t Offset = llvm::alignTo(End, std::max(V.Alignment, GapBytes));
    if (llvm::SaturatingAdd(Offset + GapBytes, V.getTotalBytes()) > INT32_MAX) {
      addFault(D, refuseAllocation(V));
      continue;
    }
    Alignment = std::max(Alignment, V.Alignment);
    End = Offset + GapBytes + V.getTotalBytes();
    Offsets.emplace_back(D, Offset);
  }
  if (!Offsets.empty())
    Constants = allocateZeroed(End, Alignment);
  ConstantBytes = Constants ? End : 0;
  for (const auto &[D, Offset] : Offsets) {
    if (!Constants) {
      addFault(D, refuseAllocation(*D.Declaration));
      continue;
    }
    Memory[D.Declaration] = Constants.get() + Offset;
    InBank.emplace_back(getConstantBank() + Offset,
                        D.Declaration->getTotalBytes());
  }
}

Error Symbols::initialize(const Definition &D,
                          const ptx::LocalDeclarations *Locals) {
  const ptx::Variable &Declared = *D.Declaration;
  char *const Start = getMemory(Declared);
  if (!Start || Declared.Initializer.empty())
    return Error::success();
  auto Refuse = [&](const ptx::Operand &O, const Twine &Reason) {
    return make_error(ErrorKind::CompileFailure,
                      Parsed.Lines.describe(O.Text.empty()
                                                ? Declared.Name.data()
                                                : O.Text.data()) +
                          ": " + Reason);
  };

  std::function<Expected<uint64_t>(const ptx::Operand &)> Evaluate =
      [&](const ptx::Operand &O) -> Expected<uint64_t> {
    if (O.Kind <= ptx::Operand::Single)
      return encodeConstant(O.Bits, getConstantKind(O), Declared.Element);
    if (O.Kind == ptx::Operand::Applied) {
      // This is generic(), which changes nothing here, or a mask of one byte.
      Expected<uint64_t> Inner = Evaluate(O.Parts[0]);
      if (const std::optional<uint64_t> Mask = ptx::parseInteger(O.Text);
          Inner && Mask && *Mask)
        return (*Inner & *Mask) >> __builtin_ctzll(*Mask);
      return Inner ? Expected<uint64_t>(*Inner + O.Bits) : Inner.takeError();
    }
    ptx::NamedVariable Named =
        Locals ? Locals->findNamed(O.Text, D.Scope) : ptx::NamedVariable();
    if (!Named.Declaration)
      Named = Parsed.findVariable(O.Text);
    if (char *Base =
            Named.Declaration ? getMemory(*Named.Declaration) : nullptr)
      return reinterpret_cast<uintptr_t>(Base) + Named.getOffset() + O.Bits;
    if (const Function *Pointee = takeAddress(O))
      return Pointee->Address;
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
        std::memcpy(Start + Offset, &*Bits,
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
  ptx::Lexer Tokens(Parsed.Source, Declared.Initializer);
  const ptx::Operand Initializer = ptx::parseOperand(Tokens);
  if (!Tokens.is(ptx::Token::End))
    Tokens.failExpecting("',' or ';'");
  if (Error E = Tokens.takeError(Parsed.Lines))
    return E;
  return Fill(Initializer, 0, Declared.getBytes(), 0);
}

} // namespace streamexecutor::ptxcpu
