//===- Lexer.cpp - The tokens of PTX --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "PTX/Lexer.h"
#include "Support/Errors.h"
#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace streamexecutor::ptx {

static bool isWordCharacter(char C) {
  return llvm::isAlnum(C) || C == '_' || C == '$';
}

/// The length of a word whose first character is already accepted.
static size_t measureWord(StringRef Text) {
  return 1 + Text.drop_front().take_while(isWordCharacter).size();
}

/// Takes in the rest of an exponent whose sign follows \p Length characters.
static size_t measureExponent(StringRef Text, size_t Length) {
  if (llvm::toLower(Text[Length - 1]) == 'e' &&
      Text.substr(Length, 1).find_first_of("+-") == 0)
    Length += measureWord(Text.drop_front(Length));
  return Length;
}

static size_t measureDirective(StringRef Text) {
  size_t Length = measureWord(Text);
  if (llvm::isDigit(Text[1]))
    return measureExponent(Text, Length);
  while (Text.substr(Length, 2) == "::")
    Length += 1 + measureWord(Text.drop_front(Length + 1));
  return Length;
}

static size_t measureNumber(StringRef Text) {
  size_t Length = measureWord(Text);
  if (Text.size() > 1 && StringRef("xXfFdD").contains(Text[1]))
    return Length;
  if (Text.substr(Length, 1) == ".")
    Length += measureWord(Text.drop_front(Length));
  return measureExponent(Text, Length);
}

/// Zero if the string does not end on its line.
static size_t measureString(StringRef Text) {
  for (size_t I = 1; I < Text.size() && Text[I] != '\n'; ++I) {
    if (Text[I] == '"')
      return I + 1;
    I += Text[I] == '\\';
  }
  return 0;
}

Lexer::Lexer(StringRef Source, StringRef Part) : Source(Source), Rest(Part) {
  advance();
}

void Lexer::skipTrivia() {
  for (;;) {
    Rest = Rest.drop_while(llvm::isSpace);
    if (Rest.take_front(2) == "//" || Rest.take_front() == "#") {
      Rest = Rest.substr(Rest.find('\n'));
    } else if (Rest.take_front(2) == "/*") {
      const size_t Close = Rest.find("*/", 2);
      if (Close == StringRef::npos)
        return fail(Rest.data(), "this comment is never closed");
      Rest = Rest.drop_front(Close + 2);
    } else {
      return;
    }
  }
}

void Lexer::advance() {
  skipTrivia();
  if (Rest.empty()) {
    Current = {Token::End, Rest};
    return;
  }
  const char First = Rest[0];
  const bool StartsWord = Rest.size() > 1 && isWordCharacter(Rest[1]);
  auto Accept = [&](Token::KindTy Kind, size_t Length) {
    Current = {Kind, Rest.take_front(Length)};
    Rest = Rest.substr(Length);
  };
  if (llvm::isDigit(First))
    return Accept(Token::Number, measureNumber(Rest));
  if (isWordCharacter(First) || (First == '%' && StartsWord))
    return Accept(Token::Identifier, measureWord(Rest));
  if (First == '.' && StartsWord)
    return Accept(Token::Directive, measureDirective(Rest));
  if (First != '"')
    return Accept(Token::Punctuation, 1);
  if (const size_t Length = measureString(Rest))
    return Accept(Token::String, Length);
  fail(Rest.data(), "this string is never closed");
}

StringRef Lexer::take() {
  const StringRef Text = Current.Text;
  advance();
  return Text;
}

bool Lexer::consume(StringRef Text) {
  if (!is(Text))
    return false;
  advance();
  return true;
}

void Lexer::expect(StringRef Text) {
  if (!consume(Text))
    failExpecting("'" + Text + "'");
}

StringRef Lexer::expect(Token::KindTy Kind, const char *What) {
  if (!is(Kind))
    failExpecting(What);
  return take();
}

uint64_t Lexer::expectInteger() {
  const std::optional<uint64_t> Value = parseInteger(Current.Text);
  if (!Value)
    failExpecting("an integer");
  advance();
  return Value.value_or(0);
}

void Lexer::skipLine() {
  Rest = Rest.substr(Rest.find('\n'));
  advance();
}

StringRef Lexer::takeBraces() {
  const char *Begin = getPosition();
  expect("{");
  for (size_t Depth = 1; !is(Token::End);) {
    const StringRef Text = take();
    Depth += Text == "{";
    if (Text == "}" && --Depth == 0)
      return {Begin, size_t(Text.end() - Begin)};
  }
  fail(Begin, "expected a '}' to close this '{'");
  return {};
}

void Lexer::failExpecting(const Twine &What) {
  std::string Found;
  llvm::raw_string_ostream OS(Found);
  llvm::printEscapedString(Current.Text.take_front(60), OS);
  fail(getPosition(), "expected " + What + ", but found " +
                          (is(Token::End) ? "the end" : "'" + Found + "'"));
}

void Lexer::fail(const char *Position, const Twine &Message) {
  if (!Failure)
    Failure = (describePosition(Source, Position) + ": " + Message).str();
  Rest = Rest.take_back(0);
  Current = {Token::End, Rest};
}

Error Lexer::takeError() const {
  return Failure ? make_error(ErrorKind::CompileFailure, *Failure)
                 : Error::success();
}

std::optional<uint64_t> parseInteger(StringRef Text) {
  Text.consume_back("U");
  uint64_t Value = 0;
  if (Text.getAsInteger(0, Value))
    return std::nullopt;
  return Value;
}

std::string describePosition(StringRef Source, const char *Position) {
  const StringRef Before = Source.take_front(Position - Source.data());
  return llvm::formatv("line {0}, column {1}", Before.count('\n') + 1,
                       Before.size() - Before.rfind('\n'));
}

} // namespace streamexecutor::ptx
