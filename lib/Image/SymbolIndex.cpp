//===- SymbolIndex.cpp - Finding a kernel or a variable by name -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Image/SymbolIndex.h"
#include "Image/SourceTypes.h"
#include "Support/Errors.h"
#include "Support/Words.h"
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

static void addOnce(llvm::SmallVectorImpl<uint32_t> &Sorted, uint32_t Index) {
  if (Sorted.empty() || Sorted.back() != Index)
    Sorted.push_back(Index);
}

void SymbolIndex::add(Reading How, StringRef Key, uint32_t Index) {
  addOnce(Readings[How][Key], Index);
}

/// A pack of template arguments is mangled as a J that is part of no name.
static bool mayHavePack(std::string Symbol, StringRef Demangled) {
  while (StringRef(Symbol).contains('J') &&
         !(Demangled = Demangled.drop_until(isNameCharacter)).empty()) {
    const StringRef Name = Demangled.take_while(isNameCharacter);
    Demangled = Demangled.drop_front(Name.size());
    if (!Name.contains('J'))
      continue;
    const std::string Mangled = std::to_string(Name.size()) + Name.str();
    if (const size_t At = Symbol.find(Mangled); At != std::string::npos)
      Symbol.erase(At, Mangled.size());
  }
  return StringRef(Symbol).contains('J');
}

void SymbolIndex::build() {
  auto Take = [](char *Text) -> std::string {
    const std::unique_ptr<char, void (*)(void *)> Owned(Text, std::free);
    return Text ? Text : "";
  };
  llvm::ItaniumPartialDemangler Demangler;
  for (uint32_t I = 0; I < Symbols.size(); ++I) {
    // A symbol such as `f` would be read as a type.
    const StringRef Symbol = dropStaticPrefix(Symbols[I]);
    const bool IsMangled = Symbol.take_front(2) == "_Z" &&
                           !Demangler.partialDemangle(Symbol.data());
    std::string Whole = IsMangled
                            ? Take(Demangler.finishDemangle(nullptr, nullptr))
                            : Symbol.str();
    MayHaveDefaults.push_back(!mayHavePack(Symbol.str(), Whole));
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
      Whole = Name + Parameters;
    }
    const SourceName &Name = Names.emplace_back(Whole);
    add(Normalized, Name.getKey(), I);
    add(Normalized, Name.getKeyWithoutParameters(), I);
    for (const size_t Mark : Name.listMarks())
      addOnce(ByMark[Mark], I);
  }
  for (const Spelling &Each : readSpellings(Image))
    if (const auto Found = IndexOf.find(Each.Symbol); Found != IndexOf.end()) {
      add(Instantiation, SourceName(Each.Source).getKey(), Found->second);
      // Arguments that the author wrote out need not be the defaults.
      MayHaveDefaults[Found->second] = false;
    }
}

SymbolIndex::Candidates
SymbolIndex::findShortened(const SourceName &Short) const {
  using Fit = SourceName::Fit;
  const Candidates *Fewest = nullptr;
  for (const size_t Mark : Short.listMarks()) {
    const auto Marked = ByMark.find(Mark);
    if (Marked == ByMark.end())
      return {};
    if (!Fewest || Marked->second.size() < Fewest->size())
      Fewest = &Marked->second;
  }
  Fit Best = Fit::SomeArguments;
  Candidates Found;
  for (const uint32_t I : *Fewest) {
    const Fit How = Names[I].getFitOf(Short);
    if (How > Best || (How == Fit::SomeArguments && !MayHaveDefaults[I]))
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
