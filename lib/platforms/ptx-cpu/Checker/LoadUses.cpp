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
  for (unsigned Index = 0; Index < P.Blocks.size(); ++Index) {
    const Block &B = P.Blocks[Index];
    if (B.Condition.Kind == Operand::Register)
      Users[B.Condition.Index].emplace_back(nullptr, Index);
    for (const Instruction &I : B.Instructions)
      for (const unsigned R : I.Uses)
        Users[R].emplace_back(&I, Index);
  }
  for (const Watch &X : Plan.getWatches())
    if (X.Action == Watch::Load)
      Loads[X.Read] = X.Watched;
}

LoadUses::Ends LoadUses::follow(const Instruction &Load) const {
  Ends Found;
  llvm::SetVector<unsigned> Reached(Load.Defs.begin(), Load.Defs.end());
  for (size_t Next = 0; Next < Reached.size(); ++Next)
    for (const auto &[User, Index] : Users[Reached[Next]]) {
      if (!User || User->Defs.empty() ||
          !User->Meaning->is(Opcode::Pure | Opcode::Loads |
                             Opcode::Collective)) {
        Found.Blocks.push_back(Index);
        continue;
      }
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
