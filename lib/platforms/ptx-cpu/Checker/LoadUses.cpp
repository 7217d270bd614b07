//===- LoadUses.cpp - Where a loaded value may end ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Checker/LoadUses.h"

#include "llvm/ADT/SetVector.h"

namespace streamexecutor::ptxcpu {

void LoadUses::index() {
  const Program &P = Plan.getProgram();
  Users.resize(P.RegisterBits.size());
  for (const Block &B : P.Blocks) {
    if (B.Condition.Kind == Operand::Register)
      Users[B.Condition.Index].push_back(nullptr);
    for (const Instruction &I : B.Instructions)
      for (const unsigned R : I.Uses)
        Users[R].push_back(&I);
  }
  for (const Watch &X : Plan.getWatches())
    if (X.Action == Watch::Load)
      Loads[X.Read] = X.Watched;
    else if (X.Action <= Watch::Atomic)
      WriteSites[X.Watched] = X.Write;
}

LoadUses::Ends LoadUses::follow(const Instruction &Load) const {
  Ends Found;
  llvm::SetVector<unsigned> Reached(Load.Defs.begin(), Load.Defs.end());
  for (size_t Next = 0; Next < Reached.size(); ++Next)
    for (const Instruction *User : Users[Reached[Next]]) {
      if (const auto Write = WriteSites.find(User); Write != WriteSites.end())
        Found.Writes.push_back(Write->second);
      else if (!User || User->Defs.empty() ||
               !User->Meaning->is(Opcode::Pure | Opcode::Loads |
                                  Opcode::Collective))
        return {};
      Found.CrossesLanes |= User->Meaning->is(Opcode::Collective);
      Reached.insert(User->Defs.begin(), User->Defs.end());
    }
  return Found;
}

const LoadUses::Ends &LoadUses::find(uint32_t Site) {
  if (Users.empty())
    index();
  const auto [Entry, IsNew] = Known.try_emplace(Site);
  if (const Instruction *Load = IsNew ? Loads.lookup(Site) : nullptr)
    Entry->second = follow(*Load);
  return Entry->second;
}

} // namespace streamexecutor::ptxcpu
