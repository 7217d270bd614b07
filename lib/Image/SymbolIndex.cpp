//===- SymbolIndex.cpp - Finding a kernel or a variable by name -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Image/SymbolIndex.h"
#include "Support/Errors.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"

#include <cstdlib>
#include <numeric>

using llvm::StringRef;

namespace streamexecutor {

static std::string removeSpaces(std::string Text) {
  llvm::erase_if(Text, llvm::isSpace);
  return Text;
}

SymbolIndex::SymbolIndex(const char *What, llvm::ArrayRef<const char *> Given,
                         StringRef Image)
    : What(What), Image(Image) {
  for (const char *Symbol : Given)
    if (const auto [Entry, IsNew] = IndexOf.try_emplace(Symbol, Symbols.size());
        IsNew)
      Symbols.push_back(Entry->getKey());
}

void SymbolIndex::add(Reading How, StringRef Key, uint32_t Index) {
  Candidates &Found = Readings[How][Key];
  if (Found.empty() || Found.back() != Index)
    Found.push_back(Index);
}

void SymbolIndex::build() {
  auto Take = [](char *Text) -> std::string {
    const std::unique_ptr<char, void (*)(void *)> Owned(Text, std::free);
    return Text ? Text : "";
  };
  llvm::ItaniumPartialDemangler Demangler;
  for (uint32_t I = 0; I < Symbols.size(); ++I) {
    // A symbol such as `f` would be read as a type.
    const bool IsMangled = Symbols[I].take_front(2) == "_Z" &&
                           !Demangler.partialDemangle(Symbols[I].data());
    const std::string Whole =
        IsMangled ? Take(Demangler.finishDemangle(nullptr, nullptr))
                  : Symbols[I].str();
    if (IsMangled && Demangler.isFunction()) {
      const std::string
          Name = Take(Demangler.getFunctionName(nullptr, nullptr)),
          Scope = Take(Demangler.getFunctionDeclContextName(nullptr, nullptr)),
          Base = Take(Demangler.getFunctionBaseName(nullptr, nullptr)),
          Parameters = Take(Demangler.getFunctionParameters(nullptr, nullptr));
      add(Declaration, removeSpaces(Whole), I);
      add(NameAndParameters, removeSpaces(Name + Parameters), I);
      add(NameAndArguments, removeSpaces(Name), I);
      add(QualifiedName,
          removeSpaces(Scope.empty() ? Base
                                     : (Scope + Twine("::") + Base).str()),
          I);
    }
    const SourceName &Name = Names.emplace_back(Whole);
    add(Normalized, Name.getKey(), I);
    add(Normalized, Name.getKeyWithoutParameters(), I);
    for (const size_t Hash : Name.listShortHashes())
      ByShortHash[Hash].push_back(I);
  }
  IsSpelled.resize(Symbols.size());
  for (const Spelling &Each : readSpellings(Image))
    if (const auto Found = IndexOf.find(Each.Symbol); Found != IndexOf.end()) {
      add(Instantiation, SourceName(Each.Source).getKey(), Found->second);
      IsSpelled[Found->second] = true;
    }
}

SymbolIndex::Candidates
SymbolIndex::findShortened(const SourceName &Short) const {
  using Fit = SourceName::Fit;
  const auto Bucket = ByShortHash.find(Short.getHash());
  if (Bucket == ByShortHash.end())
    return {};
  Fit Best = Fit::SomeArguments;
  Candidates Found;
  for (const uint32_t I : Bucket->second) {
    const Fit How = Names[I].getFitOf(Short);
    // Arguments that the author wrote out need not be the defaults.
    if (How > Best || (How == Fit::SomeArguments && IsSpelled[I]))
      continue;
    if (std::exchange(Best, How) != How)
      Found.clear();
    Found.push_back(I);
  }
  return Found;
}

SymbolIndex::Candidates SymbolIndex::findCandidates(StringRef Name) const {
  const std::string Dense = removeSpaces(Name.str());
  if (Dense.empty())
    return {};
  for (const Reading How :
       {Declaration, NameAndParameters, NameAndArguments, QualifiedName})
    if (Candidates Found = Readings[How].lookup(Dense); !Found.empty())
      return Found;
  const SourceName Wanted(Name);
  const std::string Key = Wanted.getKey();
  for (const Reading How : {Instantiation, Normalized})
    if (Candidates Found = Readings[How].lookup(Key); !Found.empty())
      return Found;
  return findShortened(Wanted);
}

std::string SymbolIndex::describe(const Candidates &Some) const {
  std::string List;
  for (const uint32_t I : Some) {
    const std::string Symbol = Symbols[I].str();
    List.append("\n  ").append(Symbol);
    if (std::string Demangled = llvm::demangle(Symbol); Demangled != Symbol)
      List += " = " + Demangled;
  }
  return List;
}

Expected<StringRef> SymbolIndex::find(StringRef Name) {
  if (const auto Exact = IndexOf.find(Name); Exact != IndexOf.end())
    return Exact->getKey();
  if (Symbols.empty())
    return invalidArgument("there is no {0} named '{1}'; the image has no {0}s",
                           What, Name);
  if (Names.empty())
    build();
  Candidates Found = findCandidates(Name);
  if (Found.size() == 1)
    return Symbols[Found[0]];
  if (!Found.empty())
    return invalidArgument("the name '{0}' is ambiguous; it may mean:{1}", Name,
                           describe(Found));
  Found.resize(Symbols.size());
  std::iota(Found.begin(), Found.end(), 0);
  return invalidArgument("there is no {0} named '{1}'; the image has:{2}", What,
                         Name, describe(Found));
}

} // namespace streamexecutor
