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
  return std::find_if_not(Text.begin() + 1, Text.end(),
                          [](char C) { return isWordCharacter(C); }) -
         Text.begin();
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
  // Before PTX 2.2, a bank's number is part of the word, as in .const[2].
  if (StringRef Bank = Text; Bank.consume_front(".const[")) {
    const size_t Digits = Bank.take_while(llvm::isDigit).size();
    if (Digits && Bank.substr(Digits, 1) == "]")
      return Length + Digits + 2;
  }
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

/// PTX has no escapes, so a path may end with a backslash. But some compilers
/// write a quote in a name as C does. Zero unless the string reads that way.
static size_t measureEscapedString(StringRef Text) {
  for (size_t I = 1; I < Text.size() && Text[I] != '\n'; ++I) {
    if (Text[I] == '"')
      return Text.substr(I + 1, 1).ltrim(" \t\r\n,;").empty() ? I + 1 : 0;
    I += Text[I] == '\\';
  }
  return 0;
}

/// Zero if the string does not end.
static size_t measureString(StringRef Text, bool MaySpanLines) {
  const size_t Close = Text.find_first_of(MaySpanLines ? "\"" : "\"\n", 1);
  if (Close == StringRef::npos || Text[Close] != '"')
    return 0;
  return std::max(Close + 1,
                  Text[Close - 1] == '\\' ? measureEscapedString(Text) : 0);
}

Lexer::Lexer(StringRef Source, StringRef Part) : Source(Source), Rest(Part) {
  advance();
}

void Lexer::skipTrivia() {
  for (;;) {
    // The second is how DOS marks the end of a file.
    while (!Rest.empty() && (llvm::isSpace(Rest[0]) || Rest[0] == '\x1A'))
      Rest = Rest.drop_front();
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
  const bool IsFileName = std::exchange(Previous, Current.Text) == ".file";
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
  // Only a file's name, which follows its number, may span lines. So a stray
  // quote in one function does not hide those after it.
  if (const size_t Length = First == '"' ? measureString(Rest, IsFileName) : 0)
    return Accept(Token::String, Length);
  Accept(Token::Punctuation, 1);
}

StringRef Lexer::take() {
  const StringRef Text = Current.Text;
  advance();
  return Text;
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
  const std::optional<uint64_t> Value =
      is("WARP_SZ") ? WarpSizeConstant : parseInteger(Current.Text);
  if (!Value)
    failExpecting("an integer");
  advance();
  return Value.value_or(0);
}

/// Whether \p C is a brace, or may begin a comment, a string or a directive.
static bool isLandmark(char C) {
  return C == '{' || C == '}' || C == '/' || C == '#' || C == '"' || C == '.';
}

StringRef
Lexer::takeBraces(llvm::function_ref<void(const Token &, size_t)> Visit,
                  bool SkipsNames) {
  const char *Begin = getPosition();
  expect("{");
  for (size_t Depth = 1; !is(Token::End); advance()) {
    if (is("}") && --Depth == 0)
      return {Begin, size_t(take().end() - Begin)};
    if (Visit)
      Visit(Current, Depth);
    Depth += is("{");
    // What follows `.file` decides how its string is read.
    while (SkipsNames && !Rest.empty() && !is(".file") && !isLandmark(Rest[0]))
      Rest = Rest.drop_front();
  }
  fail(Begin, "expected a '}' to close this '{'");
  return {};
}

void Lexer::failExpecting(const Twine &What) {
  if (is("\""))
    return fail(getPosition(), "this string is never closed");
  std::string Found;
  llvm::raw_string_ostream OS(Found);
  llvm::printEscapedString(Current.Text.take_front(60), OS);
  fail(getPosition(), "expected " + What + ", but found " +
                          (is(Token::End) ? "the end" : "'" + Found + "'"));
}

void Lexer::fail(const char *Position, const Twine &Message) {
  if (!Failure) {
    Failure = Message.str();
    FailurePosition = Position;
  }
  Rest = Rest.take_back(0);
  Current = {Token::End, Rest};
}

Error Lexer::takeError() const {
  return Failure ? takeError(LineIndex(Source)) : Error::success();
}

Error Lexer::takeError(const LineIndex &Lines) const {
  return Failure ? make_error(ErrorKind::CompileFailure,
                              Lines.describe(FailurePosition) + ": " + *Failure)
                 : Error::success();
}

std::optional<uint64_t> parseInteger(StringRef Text) {
  Text.consume_back("U");
  const unsigned Radix = Text.consume_front_insensitive("0x")   ? 16
                         : Text.consume_front_insensitive("0b") ? 2
                         : Text.take_front() == "0"             ? 8
                                                                : 10;
  if (Text.empty())
    return std::nullopt;
  uint64_t Value = 0;
  for (const char Digit : Text) {
    // ptxas lets a literal wrap around, unless a digit follows the top bit.
    if (llvm::hexDigitValue(Digit) >= Radix || Value > INT64_MAX)
      return std::nullopt;
    Value = Value * Radix + llvm::hexDigitValue(Digit);
  }
  return Value;
}

} // namespace streamexecutor::ptx
