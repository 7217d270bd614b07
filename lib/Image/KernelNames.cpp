//===- KernelNames.cpp - Finding a kernel by name -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Image/KernelNames.h"
#include "Support/Errors.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"

#include <array>
#include <cstdlib>

using llvm::StringRef;

namespace streamexecutor::detail {

using Readings = std::array<std::string, 4>;

static std::string removeSpaces(std::string Text) {
  llvm::erase_if(Text, llvm::isSpace);
  return Text;
}

/// The ways to write a mangled symbol, from the most to the least exact.
static Readings getReadings(const char *Symbol) {
  llvm::ItaniumPartialDemangler Demangler;
  if (Demangler.partialDemangle(Symbol) || !Demangler.isFunction())
    return {};
  auto Take = [](char *Text) {
    std::unique_ptr<char, void (*)(void *)> Owned(Text, std::free);
    return removeSpaces(Text ? Text : "");
  };
  std::string Name = Take(Demangler.getFunctionName(nullptr, nullptr));
  std::string Scope =
      Take(Demangler.getFunctionDeclContextName(nullptr, nullptr));
  return {Take(Demangler.finishDemangle(nullptr, nullptr)),
          Name + Take(Demangler.getFunctionParameters(nullptr, nullptr)), Name,
          Scope + (Scope.empty() ? "" : "::") +
              Take(Demangler.getFunctionBaseName(nullptr, nullptr))};
}

static std::string listSymbols(llvm::ArrayRef<const char *> Symbols) {
  std::string List;
  for (const char *Symbol : Symbols) {
    List.append("\n  ").append(Symbol);
    if (std::string Demangled = llvm::demangle(Symbol); Demangled != Symbol)
      List += " = " + Demangled;
  }
  return List;
}

Expected<std::string> resolveKernelName(StringRef Name,
                                        llvm::ArrayRef<const char *> Symbols) {
  if (llvm::is_contained(Symbols, Name))
    return Name.str();

  const std::string Wanted = removeSpaces(Name.str());
  std::array<std::vector<const char *>, std::tuple_size_v<Readings>> Matches;
  for (const char *Symbol : Symbols) {
    const Readings Spellings = getReadings(Symbol);
    for (size_t I = 0; I < Spellings.size(); ++I)
      if (!Wanted.empty() && Spellings[I] == Wanted)
        Matches[I].push_back(Symbol);
  }
  for (const std::vector<const char *> &Candidates : Matches) {
    if (Candidates.size() == 1)
      return Candidates.front();
    if (!Candidates.empty())
      return invalidArgument("the name '{0}' is ambiguous; it may mean:{1}",
                             Name, listSymbols(Candidates));
  }
  if (Symbols.empty())
    return invalidArgument(
        "there is no kernel named '{0}'; the image has no kernels", Name);
  return invalidArgument("there is no kernel named '{0}'; the image has:{1}",
                         Name, listSymbols(Symbols));
}

} // namespace streamexecutor::detail
