//===- LocalDeclarations.cpp - The names within a function ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "PTX/LocalDeclarations.h"

namespace streamexecutor::ptx {

LocalDeclarations::LocalDeclarations(const Function &F, const Body &B) : B(B) {
  auto Add = [&](const std::vector<Variable> &Variables, unsigned Scope) {
    for (const Variable &V : Variables)
      (V.NameCount ? Ranges : Names)[{Scope, V.Name}] = &V;
  };
  Add(F.Results, 0);
  if (!F.HasParametersInBody)
    Add(F.Parameters, 0);
  for (unsigned Scope = 0; Scope < B.Scopes.size(); ++Scope) {
    Add(B.Scopes[Scope].Variables, Scope);
    for (const Label &L : B.Scopes[Scope].Labels)
      Labels[{Scope, L.Name}] = &L;
  }
}

NamedVariable LocalDeclarations::findNamed(llvm::StringRef Use,
                                           unsigned Scope) const {
  const auto Split = splitRangeName(Use);
  // A declaration hides an outer one only from where it stands.
  auto Precedes = [&](const Variable *V) {
    return V && V->Name.begin() < Use.begin();
  };
  for (;; Scope = B.Scopes[Scope].Parent) {
    if (const Variable *V = Names.lookup({Scope, Use}); Precedes(V))
      return {V};
    if (Split)
      if (const Variable *V = Ranges.lookup({Scope, Split->first});
          Precedes(V) && Split->second < V->NameCount)
        return {V, Split->second};
    if (Scope == 0)
      return {};
  }
}

bool LocalDeclarations::isLabel(llvm::StringRef Use, unsigned Scope) const {
  while (Scope && !Labels.count({Scope, Use}))
    Scope = B.Scopes[Scope].Parent;
  return Labels.count({Scope, Use});
}

} // namespace streamexecutor::ptx
