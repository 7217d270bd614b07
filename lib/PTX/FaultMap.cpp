//===- FaultMap.cpp - Which kernels a fault costs -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "PTX/FaultMap.h"
#include "PTX/Uses.h"

namespace streamexecutor::ptx {

Error FaultMap::read(const Module &M,
                     llvm::function_ref<void(const Function &, Body)> Keep) {
  auto Link = [&](Symbol User, const Uses &Direct) {
    for (const Function *F : Direct.Functions)
      Users[F].push_back(User);
    for (const Variable *V : Direct.Variables)
      Users[V].push_back(User);
  };
  for (const Variable &V : M.Variables) {
    Uses Direct;
    addDirectUses(M, V, Direct);
    Link(&V, Direct);
  }
  // A fault can spread only once all its users are known.
  std::vector<std::pair<const Function *, ErrorDetails>> Broken;
  for (const Function &F : M.Functions) {
    Expected<Body> B = parseBody(M, F);
    if (!B) {
      Broken.emplace_back(&F, consumeAndGetDetails(B.takeError()));
      continue;
    }
    Uses Direct;
    addDirectUses(M, F, *B, Direct);
    Link(&F, Direct);
    if (Keep)
      Keep(F, std::move(*B));
  }
  for (auto &[F, Details] : Broken)
    add(F, make_error(std::move(Details)));

  if (Broken.empty() || llvm::any_of(M.Functions, [&](const Function &F) {
        return F.IsEntry && !F.Body.empty() && !hasFault(&F);
      }))
    return Error::success();
  return check(Broken.front().first);
}

void FaultMap::add(Symbol Where, Error E) {
  if (!E)
    return;
  Faults.push_back(consumeAndGetDetails(std::move(E)));
  for (llvm::SmallVector<Symbol> Work = {Where}; !Work.empty();) {
    const Symbol S = Work.pop_back_val();
    if (FaultOf.try_emplace(S, Faults.size() - 1).second)
      llvm::append_range(Work, Users.lookup(S));
  }
}

Error FaultMap::check(Symbol S) const {
  const auto Found = FaultOf.find(S);
  return Found == FaultOf.end() ? Error::success()
                                : make_error(Faults[Found->second]);
}

} // namespace streamexecutor::ptx
