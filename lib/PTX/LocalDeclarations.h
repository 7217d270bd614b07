//===- LocalDeclarations.h - The names within a function --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PTX_LOCALDECLARATIONS_H
#define STREAMEXECUTOR_LIB_PTX_LOCALDECLARATIONS_H

#include "PTX/Body.h"

namespace streamexecutor::ptx {

/// The parameters, variables and labels of a function, by scope.
class LocalDeclarations {
public:
  LocalDeclarations(const Function &F, const Body &B);

  /// What \p Use, a name in the source, stands for. Null if it is not local.
  NamedVariable findNamed(llvm::StringRef Use, unsigned Scope) const;
  const Variable *find(llvm::StringRef Use, unsigned Scope) const {
    return findNamed(Use, Scope).Declaration;
  }
  bool isLabel(llvm::StringRef Use, unsigned Scope) const;

private:
  using Key = std::pair<unsigned, llvm::StringRef>;

  const Body &B;
  llvm::DenseMap<Key, const Variable *> Names, Ranges;
  llvm::DenseMap<Key, const Label *> Labels;
};

} // namespace streamexecutor::ptx

#endif // STREAMEXECUTOR_LIB_PTX_LOCALDECLARATIONS_H
