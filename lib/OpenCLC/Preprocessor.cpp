//===- Preprocessor.cpp - The tokens of OpenCL C text ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "OpenCLC/Preprocessor.h"
#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace streamexecutor::openclc {

/// Begins the meaning of a name that cannot be told.
constexpr llvm::StringLiteral Doubt = "conditional";

static bool isNameCharacter(char C) { return llvm::isAlnum(C) || C == '_'; }

/// Takes the next token from \p Text. The end of a line is a token.
static StringRef takeToken(StringRef &Text) {
  for (;;) {
    Text = Text.ltrim(" \t\r\f\v");
    if (Text.consume_front("//"))
      Text = Text.substr(Text.find('\n'));
    else if (Text.consume_front("/*"))
      Text = Text.split("*/").second;
    else if (!Text.consume_front("\\\n") && !Text.consume_front("\\\r\n"))
      break;
  }
  size_t Length = std::max<size_t>(Text.take_while(isNameCharacter).size(), 1);
  if (Text.take_front() == "\"" || Text.take_front() == "'")
    for (bool IsOpen = true; IsOpen && Length < Text.size(); ++Length) {
      IsOpen = Text[Length] != Text[0] && Text[Length] != '\n';
      Length += Text[Length] == '\\';
    }
  const StringRef Token = Text.take_front(Length);
  Text = Text.substr(Length);
  return Token;
}

bool isKernel(llvm::ArrayRef<StringRef> Tokens) {
  return llvm::is_contained(Tokens, "kernel") ||
         llvm::is_contained(Tokens, "__kernel");
}

void Preprocessor::define(StringRef Name, Words Meaning) {
  constexpr size_t LongestType = 16;
  Macros[Name] = UndecidedCount || Meaning.size() > LongestType
                     ? Words{Doubt, Name}
                     : std::move(Meaning);
}

void Preprocessor::expand(StringRef Token, Words &Into) const {
  if (auto Found = Macros.find(Token); Found != Macros.end())
    Into.append(Found->second);
  else
    Into.push_back(Token);
}

std::optional<bool> Preprocessor::isDefined(StringRef Name) const {
  if (auto Found = Macros.find(Name); Found != Macros.end())
    return llvm::is_contained(Found->second, Doubt) ? std::nullopt
                                                    : std::optional(true);
  // Programs are built with no -D, but a compiler has names of its own.
  for (StringRef Prefix : {"_", "cl_", "CL", "FP_", "FLT_", "DBL_", "HALF_",
                           "M_", "NULL", "POCL_"})
    if (Name.take_front(Prefix.size()) == Prefix)
      return std::nullopt;
  return HasIncludes ? std::nullopt : std::optional(false);
}

std::optional<bool>
Preprocessor::evaluate(StringRef Directive,
                       llvm::ArrayRef<StringRef> Line) const {
  if (Directive == "else")
    return true;
  if (Line.size() != 1)
    return std::nullopt;
  if (Directive == "ifdef" || Directive == "ifndef") {
    const std::optional<bool> IsDefined = isDefined(Line[0]);
    return IsDefined && Directive == "ifndef" ? !*IsDefined : IsDefined;
  }
  Words Value;
  expand(Line[0], Value);
  uint64_t Number = 0;
  if (Value.size() != 1 || Value[0].getAsInteger(0, Number))
    return std::nullopt;
  return Number != 0;
}

Words Preprocessor::enterBranch(std::optional<bool> IsTaken) {
  Condition &C = Open.back();
  C.IsSkipped = C.IsSettled || IsTaken == false;
  C.IsSettled |= IsTaken == true;
  if (C.IsSkipped || (IsTaken && !C.IsUndecided))
    return {};
  if (std::exchange(C.IsUndecided, true))
    return {"#else"};
  ++UndecidedCount;
  return {"#if"};
}

Words Preprocessor::readDirective() {
  const StringRef Directive = takeToken(Text);
  const StringRef Name =
      Directive == "define" || Directive == "undef" ? takeToken(Text) : "";
  const bool HasParameters = Text.take_front() == "(";
  Words Line;
  for (StringRef Token = Directive; Token != "\n" && !Text.empty();)
    if (Token = takeToken(Text); !Token.trim().empty())
      Line.push_back(Token);

  const bool Opens = Directive.take_front(2) == "if";
  if (Opens)
    Open.push_back({/*IsSkipped=*/false, /*IsSettled=*/isSkipping()});
  if (Opens || (!Open.empty() && Directive.take_front(2) == "el"))
    return enterBranch(evaluate(Directive, Line));
  if (Directive == "endif" && !Open.empty() &&
      Open.pop_back_val().IsUndecided) {
    --UndecidedCount;
    return {"#endif"};
  }
  if (isSkipping())
    return {};

  Words Meaning;
  for (StringRef Token : Line)
    expand(Token, Meaning);
  HasIncludes |= Directive == "include";
  HasKernelMacros |= isKernel(Meaning);
  // A source that gives `kernel` a meaning does so for another language.
  if (Directive == "undef" && !UndecidedCount)
    Macros.erase(Name);
  else if (!Name.empty() && !isKernel(Name))
    define(Name, HasParameters ? Words{Name} : std::move(Meaning));
  return {};
}

std::optional<Words> Preprocessor::next() {
  if (Text.empty())
    return std::nullopt;
  const StringRef Token = takeToken(Text);
  if (Token == "#")
    return readDirective();
  Words Tokens;
  if (!isSkipping() && !Token.trim().empty())
    expand(Token, Tokens);
  return Tokens;
}

} // namespace streamexecutor::openclc
