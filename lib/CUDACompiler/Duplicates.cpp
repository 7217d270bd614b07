//===- Duplicates.cpp - Symbols that a link defines twice -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CUDACompiler/Duplicates.h"
#include "CUDACompiler/Definitions.h"
#include "CUDACompiler/Tools.h"
#include "Image/Image.h"
#include "Support/Errors.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"

using llvm::StringRef;

namespace streamexecutor::cuda {

/// For each symbol, the input that defines it.
using SymbolOwners = std::map<std::string, size_t>;

static Error reportDuplicate(const std::string &Symbol, size_t First,
                             const std::string &Second) {
  const std::string Readable = llvm::demangle(Symbol);
  return formatError(ErrorKind::CompileFailure,
                     "{0}{1} is defined twice: in input {2} and in {3}", Symbol,
                     Readable == Symbol ? "" : " (" + Readable + ")", First,
                     Second);
}

static StrongDefinitions listDefinitions(const Linker &Tool,
                                         const LinkInput &Input,
                                         const std::string &Architecture) {
  if (Input.Format == CodeFormat::LTOIR)
    return std::nullopt;
  if (Input.Format == CodeFormat::PTX)
    return listPTXDefinitions(trimText(Input.Code));
  const auto Binary = llvm::expectedToOptional(
      measureCUDABinary(Input.Code.data(), Input.Code.size()));
  if (!Binary)
    return std::nullopt;
  if (isELF(*Binary))
    return listCubinDefinitions(*Binary);

  // A relocatable link of a fatbin alone picks its code and decompresses it.
  // CUDA 12.6 has no such link.
  if (const auto Alone =
          llvm::expectedToOptional(Tool.link(Input, Architecture, {"-r"})))
    return listCubinDefinitions(Alone->Code);
  unsigned Number = 0;
  if (StringRef(Architecture)
          .split('_')
          .second.take_while(llvm::isDigit)
          .getAsInteger(10, Number))
    return std::nullopt;
  const auto Code =
      llvm::expectedToOptional(findCUDACode(*Binary, Number / 10, Number % 10));
  if (!Code || Code->empty())
    return std::nullopt;
  return isELF(*Code) ? listCubinDefinitions(*Code)
                      : listPTXDefinitions(trimText(*Code));
}

/// LTO-IR that defines each of the symbols.
static std::optional<std::string> makeStandIn(const SymbolOwners &Owners,
                                              const std::string &Architecture) {
  std::string Source;
  for (const std::string &Name : llvm::make_first_range(Owners)) {
    // Only an identifier may become part of a source.
    if (Name.empty() || !llvm::all_of(Name, [](char C) {
          return llvm::isAlnum(C) || C == '_' || C == '$';
        }))
      return std::nullopt;
    Source +=
        llvm::formatv("#undef {0}\nextern \"C\" __device__ void {0}() ", Name)
            .str() +
        "{}\n";
  }
  CompileOptions Options;
  Options.Architecture = Architecture;
  Options.Output = CodeFormat::LTOIR;
  Options.Flags = {"-rdc=true"};
  Options.Cache.IsEnabled = false;
  auto Compiled = llvm::expectedToOptional(compileCached(Source, Options));
  if (!Compiled)
    return std::nullopt;
  return std::move(Compiled->Code);
}

/// LTO-IR cannot be read, and once it is optimized its functions are gone. But
/// nvJitLink does refuse two definitions in that form. So it is linked with a
/// stand-in for the other inputs, and with no kernel kept, which is quick.
static Expected<bool> checkAgainstLTO(const Linker &Tool,
                                      std::vector<LinkInput> Unread,
                                      const SymbolOwners &Owners,
                                      const std::string &Architecture) {
  const std::optional<std::string> StandIn =
      Owners.empty() ? "" : makeStandIn(Owners, Architecture);
  if (!StandIn)
    return false;
  if (!Owners.empty())
    Unread.push_back({CodeFormat::LTOIR, *StandIn});
  // With -ptx, an input that is not LTO-IR is an error.
  Error E = Tool.link(Unread, Architecture,
                      {"-lto", "-ptx", "-kernels-used=no.such.kernel"})
                .takeError();
  if (!E)
    return true;
  const std::string Message = consumeAndGetMessage(std::move(E));
  const StringRef Rest = StringRef(Message).split("globals named '").second;
  const auto [Symbol, Reason] = Rest.split('\'');
  const auto Owner = Owners.find(Symbol.str());
  if (Owner == Owners.end() || !Reason.contains("multiply defined"))
    return false;
  return reportDuplicate(Owner->first, Owner->second, "LTO-IR");
}

Expected<bool> checkDuplicates(const Linker &Tool,
                               llvm::ArrayRef<LinkInput> Inputs,
                               const std::string &Architecture) {
  if (Inputs.size() < 2 || llvm::all_of(Inputs, isLTOIR))
    return true;
  SymbolOwners Owners;
  std::vector<LinkInput> Unread;
  bool IsAllExamined = true;
  for (size_t I = 0; I < Inputs.size(); ++I) {
    const StrongDefinitions Names =
        listDefinitions(Tool, Inputs[I], Architecture);
    if (Names) {
      for (const std::string &Name : *Names)
        if (const size_t First = Owners.emplace(Name, I).first->second;
            First != I)
          return reportDuplicate(Name, First, "input " + std::to_string(I));
    } else if (Inputs[I].Format == CodeFormat::PTX) {
      IsAllExamined = false;
    } else {
      Unread.push_back(Inputs[I]);
    }
  }
  if (Unread.empty())
    return IsAllExamined;
  Expected<bool> IsExamined =
      checkAgainstLTO(Tool, std::move(Unread), Owners, Architecture);
  if (!IsExamined)
    return IsExamined.takeError();
  return *IsExamined && IsAllExamined;
}

} // namespace streamexecutor::cuda
