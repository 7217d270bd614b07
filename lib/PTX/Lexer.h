//===- Lexer.h - The tokens of PTX ------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PTX_LEXER_H
#define STREAMEXECUTOR_LIB_PTX_LEXER_H

#include "PTX/LineIndex.h"
#include "streamexecutor/Error.h"
#include "llvm/ADT/STLExtras.h"
#include <optional>

namespace streamexecutor::ptx {

/// What WARP_SZ stands for, wherever an integer may.
constexpr uint64_t WarpSizeConstant = 32;

struct Token {
  enum KindTy {
    End,
    /// A name, with its `%` or `$` if it has one.
    Identifier,
    /// A directive, type or modifier, with its dot.
    Directive,
    Number,
    String,
    /// One character, which may also be one that PTX has no use for, or the
    /// quote of a string that is never closed.
    Punctuation,
  };
  KindTy Kind = End;
  llvm::StringRef Text;
};

/// Reads part of a source, one token ahead. It keeps the first error, and from
/// then on gives only End, so that a parser's loops end without checks.
class Lexer {
public:
  /// \p Part lies within \p Source, from whose start lines are counted.
  Lexer(llvm::StringRef Source, llvm::StringRef Part);

  const Token &peek() const { return Current; }
  bool is(Token::KindTy Kind) const { return Current.Kind == Kind; }
  bool is(llvm::StringRef Text) const { return Current.Text == Text; }
  const char *getPosition() const { return Current.Text.data(); }

  /// The text from the current token on, however it is cut into tokens.
  llvm::StringRef peekCharacters(size_t Count) const {
    return {getPosition(), std::min<size_t>(Count, Rest.end() - getPosition())};
  }

  llvm::StringRef take();
  /// Takes the token if it is \p Text.
  bool consume(llvm::StringRef Text) {
    if (!is(Text))
      return false;
    advance();
    return true;
  }
  void expect(llvm::StringRef Text);
  llvm::StringRef expect(Token::KindTy Kind, const char *What);
  uint64_t expectInteger();

  /// Takes a `{` and all up to its `}`, and returns the whole.
  /// \p Visit sees each token before the `}`, and how many braces are open.
  /// With \p SkipsNames, it need not see names, numbers and other punctuation.
  llvm::StringRef
  takeBraces(llvm::function_ref<void(const Token &, size_t)> Visit = nullptr,
             bool SkipsNames = false);

  /// Fails with "expected What", and says what was found.
  void failExpecting(const Twine &What);
  void fail(const char *Position, const Twine &Message);
  /// The first failure, as a compile failure with its line and column.
  Error takeError() const;
  /// The same, with no need to count the source's lines.
  Error takeError(const LineIndex &Lines) const;

private:
  void skipTrivia();
  void advance();

  llvm::StringRef Source;
  llvm::StringRef Rest;
  Token Current;
  /// The token before Current.
  llvm::StringRef Previous;
  std::optional<std::string> Failure;
  const char *FailurePosition = nullptr;
};

/// The value of an integer literal in any of PTX's bases.
std::optional<uint64_t> parseInteger(llvm::StringRef Text);

} // namespace streamexecutor::ptx

#endif // STREAMEXECUTOR_LIB_PTX_LEXER_H
