//===- SourceName.h - A C++ name, however it is spelled -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_IMAGE_SOURCENAME_H
#define STREAMEXECUTOR_LIB_IMAGE_SOURCENAME_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace streamexecutor {

/// A function's or a variable's name, as tokens in a normal form. That is the
/// same for what an author writes and what a demangler prints: `k<const
/// unsigned, 0x10>` and `void k<unsigned int const, 16u>`.
class SourceName {
public:
  explicit SourceName(llvm::StringRef Text);

  /// Equal for two spellings of the same name.
  std::string getKey() const;
  /// The same, as if no parameters were given.
  std::string getKeyWithoutParameters() const;

  /// How much of a name another gives, from the most to the least.
  enum class Fit {
    /// All of it, but for some scopes or the parameters.
    Whole,
    /// None of its template arguments.
    NoArguments,
    /// Its first template arguments, as when the rest are defaults.
    SomeArguments,
    None
  };
  Fit getFitOf(const SourceName &Short) const;

  /// Hashes of its parts. A name that fits this one has only some of them.
  std::vector<size_t> listMarks() const;

private:
  using Tokens = std::vector<std::string>;

  /// With its scopes.
  Tokens Base;
  std::vector<Tokens> Arguments;
  /// With the parentheses, or empty.
  Tokens Parameters;
  bool IsTemplate = false;
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_IMAGE_SOURCENAME_H
