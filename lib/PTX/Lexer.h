//===- Lexer.h - The tokens of PTX ------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PTX_LEXER_H
#define STREAMEXECUTOR_LIB_PTX_LEXER_H

#include "streamexecutor/Error.h"
#include <optional>

namespace streamexecutor::ptx {

struct Token {
  enum KindTy {
    End,
    /// A name, with its `%` or `$` if it has one.
    Identifier,
    /// A directive, type or modifier, with its dot.
    Directive,
    Number,
    String,
    /// One character, which may also be one that PTX has no use for.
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
  bool consume(llvm::StringRef Text);
  void expect(llvm::StringRef Text);
  llvm::StringRef expect(Token::KindTy Kind, const char *What);
  uint64_t expectInteger();

  /// Drops the current token and the rest of its line.
  void skipLine();
  /// Takes a `{` and all up to its `}`, and returns the whole.
  llvm::StringRef takeBraces();

  /// Fails with "expected What", and says what was found.
  void failExpecting(const Twine &What);
  void fail(const char *Position, const Twine &Message);
  /// The first failure, as a compile failure with its line and column.
  Error takeError() const;

private:
  void skipTrivia();
  void advance();

  llvm::StringRef Source;
  llvm::StringRef Rest;
  Token Current;
  std::optional<std::string> Failure;
};

/// The value of an integer literal in any of PTX's bases.
std::optional<uint64_t> parseInteger(llvm::StringRef Text);

/// Such as "line 3, column 7".
std::string describePosition(llvm::StringRef Source, const char *Position);

} // namespace streamexecutor::ptx

#endif // STREAMEXECUTOR_LIB_PTX_LEXER_H
