//===- Opcode.cpp - The table of instructions -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/IR/Opcode.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using llvm::StringRef;

namespace streamexecutor::ptxcpu {

bool isOneOf(ptx::Type T, StringRef Names) {
  return llvm::is_contained(llvm::split(Names, ' '), T.getName().drop_front());
}

bool isStrongOrder(StringRef Modifier) {
  return llvm::is_contained(
      llvm::split("volatile relaxed acquire release cv", ' '), Modifier);
}

bool isStrong(const Instruction &I) {
  return llvm::any_of(I.Modifiers, isStrongOrder);
}

static llvm::SmallVector<const Opcode *, 2> findEntries(StringRef Name) {
  using Table = llvm::StringMap<llvm::SmallVector<const Opcode *, 2>>;
  static const Table *const ByName = [] {
    auto *All = new Table;
    for (const auto GetFamily :
         {getAtomicOpcodes, getBitOpcodes, getComparisonOpcodes,
          getConversionOpcodes, getFloatOpcodes, getIntegerOpcodes,
          getMatrixOpcodes, getMemoryBarrierOpcodes, getMemoryOpcodes,
          getSystemOpcodes, getWarpOpcodes})
      for (const Opcode &Entry : GetFamily())
        (*All)[Entry.Name].push_back(&Entry);
    return All;
  }();
  return ByName->lookup(Name);
}

bool isKnownOpcode(StringRef Name) { return !findEntries(Name).empty(); }

unsigned getOpcodeFlags(StringRef Name) {
  unsigned Flags = 0;
  for (const Opcode *Entry : findEntries(Name))
    Flags |= Entry->Flags;
  return Flags;
}

const Opcode *findOpcode(StringRef Name, llvm::ArrayRef<ptx::Type> Types) {
  for (const Opcode *Entry : findEntries(Name))
    if (!*Entry->Types || (!Types.empty() && isOneOf(Types[0], Entry->Types)))
      return Entry;
  return nullptr;
}

Error Program::refuse(ErrorKind Kind, StringRef Text,
                      const Twine &Reason) const {
  return make_error(Kind, Lines->describe(Text.data()) + ": '" +
                              Text.take_front(100) + "': " + Reason);
}

} // namespace streamexecutor::ptxcpu
