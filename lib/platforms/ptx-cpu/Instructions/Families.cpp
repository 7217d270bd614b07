//===- Families.cpp - The tables of instructions --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Instructions/Families.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using llvm::StringRef;

namespace streamexecutor::ptxcpu {

namespace {

struct OpcodeEntry {
  const Opcode *Meaning;
  /// The rest of its name.
  llvm::SmallVector<Mod, 4> Words;
  llvm::SmallVector<ptx::Type, 0> Types;
};

using OpcodeIndex = llvm::StringMap<std::vector<OpcodeEntry>>;

void addEntry(OpcodeIndex &Index, const Opcode &Meaning) {
  const auto [First, Rest] = StringRef(Meaning.Name).split('.');
  OpcodeEntry Entry = {&Meaning, {}, {}};
  llvm::SmallVector<StringRef, 16> Words, Types;
  llvm::SplitString(Rest, Words, ".");
  llvm::SplitString(Meaning.Types, Types);
  for (const StringRef Word : Words)
    Entry.Words.push_back(parseModifier(Word).value());
  for (const StringRef Name : Types)
    Entry.Types.push_back(ptx::parseType(("." + Name).str()).value());
  Index[First].push_back(std::move(Entry));
}

llvm::ArrayRef<OpcodeEntry> findEntries(StringRef Name) {
  static const OpcodeIndex *const ByName = [] {
    auto *Index = new OpcodeIndex;
#define SE_ADD(Family)                                                         \
  for (const Opcode &Meaning : get##Family##Opcodes())                         \
    addEntry(*Index, Meaning);
    SE_FOR_EACH_FAMILY(SE_ADD)
#undef SE_ADD
    return Index;
  }();
  const auto Found = ByName->find(Name);
  if (Found == ByName->end())
    return {};
  return Found->second;
}

} // namespace

bool isOneOf(ptx::Type T, StringRef Names) {
  return llvm::is_contained(llvm::split(Names, ' '), T.getName().drop_front());
}

std::optional<unsigned> getOpcodeFlags(StringRef Name) {
  std::optional<unsigned> Flags;
  for (const OpcodeEntry &Entry : findEntries(Name))
    Flags = Flags.value_or(0) | Entry.Meaning->Flags;
  return Flags;
}

const Opcode *takeOpcode(StringRef Name, Instruction &I) {
  const OpcodeEntry *Best = nullptr;
  for (const OpcodeEntry &Entry : findEntries(Name))
    if ((!Best || Entry.Words.size() > Best->Words.size()) &&
        llvm::ArrayRef<Mod>(I.Modifiers)
            .take_front(Entry.Words.size())
            .equals(Entry.Words) &&
        (Entry.Types.empty() ||
         (!I.Types.empty() && llvm::is_contained(Entry.Types, I.Types[0]))))
      Best = &Entry;
  if (!Best)
    return nullptr;
  I.Modifiers.erase(I.Modifiers.begin(),
                    I.Modifiers.begin() + Best->Words.size());
  return Best->Meaning;
}

} // namespace streamexecutor::ptxcpu
