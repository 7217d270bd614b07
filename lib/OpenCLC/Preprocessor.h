//===- Preprocessor.h - The tokens of OpenCL C text -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_OPENCLC_PREPROCESSOR_H
#define STREAMEXECUTOR_LIB_OPENCLC_PREPROCESSOR_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringMap.h"

#include <optional>

namespace streamexecutor::openclc {

using Words = llvm::SmallVector<llvm::StringRef, 8>;

/// Whether \p Tokens hold the keyword that begins a kernel.
bool isKernel(llvm::ArrayRef<llvm::StringRef> Tokens);

/// Expands macros that have no parameters, and follows the conditions that the
/// text alone decides. Of any other it gives every branch, between the tokens
/// `#if`, `#else` and `#endif`.
class Preprocessor {
public:
  explicit Preprocessor(llvm::StringRef Text) : Text(Text) {}

  /// What the next token stands for, or nothing at the end.
  std::optional<Words> next();

  /// In a branch that may not be taken, this leaves the name with no meaning
  /// that a type could be taken for.
  void define(llvm::StringRef Name, Words Meaning);

  /// Whether a macro or an included file may define kernels.
  bool mayHideKernels() const { return HasIncludes || HasKernelMacros; }

private:
  struct Condition {
    /// Whether this branch is skipped, and whether all later ones are.
    bool IsSkipped, IsSettled;
    bool IsUndecided = false;
  };

  void expand(llvm::StringRef Token, Words &Into) const;
  std::optional<bool> isDefined(llvm::StringRef Name) const;
  std::optional<bool> evaluate(llvm::StringRef Directive,
                               llvm::ArrayRef<llvm::StringRef> Line) const;
  /// Each returns the token for an undecided condition, or none.
  Words readDirective();
  Words enterBranch(std::optional<bool> IsTaken);
  bool isSkipping() const { return !Open.empty() && Open.back().IsSkipped; }

  llvm::StringRef Text;
  llvm::StringMap<Words> Macros;
  llvm::SmallVector<Condition> Open;
  size_t UndecidedCount = 0;
  bool HasIncludes = false, HasKernelMacros = false;
};

} // namespace streamexecutor::openclc

#endif // STREAMEXECUTOR_LIB_OPENCLC_PREPROCESSOR_H
