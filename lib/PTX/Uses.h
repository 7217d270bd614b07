//===- Uses.h - What a kernel needs of its module ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PTX_USES_H
#define STREAMEXECUTOR_LIB_PTX_USES_H

#include "PTX/Body.h"
#include "llvm/ADT/SetVector.h"

namespace streamexecutor::ptx {

/// Some of a module's functions and variables, in the order of their first use.
struct Uses {
  llvm::SetVector<const Function *> Functions;
  llvm::SetVector<const Variable *> Variables;
};

/// Adds what the body of \p F names, but for what its own declarations hide.
void addDirectUses(const Module &M, const Function &F, const Body &B,
                   Uses &Found);
/// Adds what the initializer of \p V names.
void addDirectUses(const Module &M, const Variable &V, Uses &Found);

/// \p Roots, and all that they name, directly or through calls and
/// initializers. \p Visit sees each body. One that does not parse is taken to
/// use every name in it. The time is linear in the size of what is found.
Uses findUses(const Module &M, llvm::ArrayRef<const Function *> Roots,
              llvm::function_ref<void(const Body &)> Visit = nullptr);

} // namespace streamexecutor::ptx

#endif // STREAMEXECUTOR_LIB_PTX_USES_H
