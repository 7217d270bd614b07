//===- FaultMap.h - Which kernels a fault costs -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PTX_FAULTMAP_H
#define STREAMEXECUTOR_LIB_PTX_FAULTMAP_H

#include "PTX/Body.h"
#include "llvm/ADT/PointerUnion.h"

namespace streamexecutor::ptx {

/// A fault in a function or a module's variable spreads to all that uses it,
/// directly or through calls and initializers, and to nothing else. All the
/// spreading together takes linear time.
class FaultMap {
public:
  using Symbol = llvm::PointerUnion<const Function *, const Variable *>;

  /// Parses every body of \p M, and gives those that parse to \p Keep. Fails
  /// with the first syntax error if such errors leave no kernel.
  Error read(const Module &M,
             llvm::function_ref<void(const Function &, Body)> Keep = nullptr);

  /// Does nothing if \p E is a success. A symbol keeps its first fault.
  void add(Symbol Where, Error E);
  bool hasFault(Symbol S) const { return FaultOf.count(S); }
  /// The fault of \p S or of something that it uses, if there is one.
  Error check(Symbol S) const;

private:
  llvm::DenseMap<Symbol, llvm::SmallVector<Symbol, 1>> Users;
  std::vector<ErrorDetails> Faults;
  /// Indices into Faults.
  llvm::DenseMap<Symbol, size_t> FaultOf;
};

} // namespace streamexecutor::ptx

#endif // STREAMEXECUTOR_LIB_PTX_FAULTMAP_H
