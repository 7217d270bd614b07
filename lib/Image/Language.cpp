//===- Language.cpp - Telling the language of a text ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Image/Language.h"
#include "Support/Words.h"

using llvm::StringRef;

namespace streamexecutor {
namespace {

/// Drops what ptxas ignores: space, comments and line markers.
StringRef dropPTXTrivia(StringRef Text) {
  for (;;) {
    Text = Text.ltrim(" \t\n\v\f\r\x1A");
    StringRef Marker = Text;
    const bool IsDirective = Marker.consume_front("#");
    Marker = Marker.ltrim(" \t");
    Marker.consume_front("line");
    Marker = Marker.ltrim(" \t");
    if (Text.consume_front("//") ||
        (IsDirective && !Marker.empty() && llvm::isDigit(Marker[0])))
      Text = Text.split('\n').second;
    else if (Text.consume_front("/*"))
      Text = Text.split("*/").second;
    else
      return Text;
  }
}

/// Reads a text as C would, and notes the signs of each language. Comments and
/// strings show nothing.
class LanguageSigns {
public:
  explicit LanguageSigns(StringRef Text) : Rest(Text) {
    while (!Rest.empty())
      step();
  }

  /// A directive of PTX, where no C program can have it.
  bool HasPTX = false;
  bool HasOpenCL = false, HasCUDA = false, HasIR = false;
  /// Whether the preprocessor may change what the words mean.
  bool HasMacros = false;

private:
  void step() {
    const char First = Rest[0];
    if (Rest.consume_front("\\\n") || Rest.consume_front("\\\r\n"))
      return;
    if (Rest.consume_front("/*")) {
      Rest = Rest.split("*/").second;
    } else if (Rest.consume_front("//")) {
      skipUntil('\n');
    } else if (Rest.consume_front("R\"")) {
      skipRawString();
    } else if (isNameCharacter(First)) {
      readName();
    } else {
      Rest = Rest.drop_front();
      readPunctuation(First);
    }
  }

  StringRef takeName() {
    const StringRef Word = Rest.take_while(isNameCharacter);
    Rest = Rest.drop_front(Word.size());
    return Word;
  }

  /// Stops before \p Close or the line's end, unless that is escaped.
  void skipUntil(char Close) {
    while (!Rest.empty() && Rest[0] != Close && Rest[0] != '\n')
      if (!Rest.consume_front("\\\r\n"))
        Rest = Rest.substr(Rest[0] == '\\' ? 2 : 1);
  }

  void skipRawString() {
    constexpr size_t MaxDelimiter = 16;
    const size_t Open = Rest.take_front(MaxDelimiter + 1).find('(');
    if (Open != StringRef::npos)
      Rest = Rest.split((")" + Rest.take_front(Open) + "\"").str()).second;
  }

  /// Whether nothing can stringify, skip or enclose what is next.
  bool isAtFileScope() const { return !IsInDirective && Depth <= 0; }

  void readName() {
    const StringRef Word = takeName();
    HasOpenCL |=
        isOneOf(Word, {"kernel", "__kernel", "kernel_exec", "__kernel_exec",
                       "__global", "get_global_id", "OPENCL"});
    HasCUDA |= isOneOf(Word, {"__global__", "__device__"});
    if (!isAtFileScope() || !isOneOf(Word, {"define", "declare", "target"}))
      return;
    // The rest of the line is cut short, so that time stays linear.
    const StringRef Next = Rest.take_front(200).split('\n').first.ltrim();
    HasIR |= Word != "target" &&
             Next.take_until([](char C) { return C == '/' || C == '"'; })
                 .contains(" @");
    HasIR |= Word == "target" &&
             isOneOf(Next.split(" = \"").first, {"datalayout", "triple"}) &&
             Next.rtrim().take_back() == "\"";
  }

  void readPunctuation(char C) {
    if (C == '\n') {
      IsInDirective = false;
    } else if (C == '"' || C == '\'') {
      skipUntil(C);
      Rest.consume_front(StringRef(&C, 1));
    } else if (C == '#' && !IsInDirective) {
      IsInDirective = true;
      Rest = Rest.ltrim(" \t");
      const StringRef Word = takeName();
      Depth += isOneOf(Word, {"if", "ifdef", "ifndef"}) - (Word == "endif");
      HasMacros = true;
    } else if (C == '.' && isAtFileScope()) {
      // In C, no name or number follows a member's name.
      const StringRef Word = Rest.take_while(isNameCharacter);
      const StringRef Next = Rest.drop_front(Word.size()).ltrim(" \t");
      HasPTX |= isOneOf(Word, {"version", "target", "address_size", "entry"}) &&
                !Next.empty() && isNameCharacter(Next[0]);
    } else if (!IsInDirective) {
      Depth += (C == '(' || C == '{') - (C == ')' || C == '}');
    }
  }

  StringRef Rest;
  bool IsInDirective = false;
  /// How many brackets and conditionals are open.
  int Depth = 0;
};

} // namespace

LanguageGuess guessLanguage(StringRef Text) {
  // PTX starts with a directive, and no C program starts with a dot.
  if (dropPTXTrivia(Text).take_front() == ".")
    return {Language::PTX, false};
  const LanguageSigns Signs(Text);
  if (Signs.HasPTX && !(Signs.HasOpenCL && Signs.HasMacros))
    return {Language::PTX, false};
  if (Signs.HasIR)
    return {Language::LLVMIR, false};
  // CUDA C++ may have a name `kernel`, and OpenCL C a macro `__global__`.
  if (Signs.HasCUDA)
    return {Language::CUDA, Signs.HasMacros};
  return {Signs.HasOpenCL ? Language::OpenCLC : Language::Unknown, true};
}

StringRef describeLanguage(Language L) {
  switch (L) {
  case Language::PTX:
    return "PTX";
  case Language::OpenCLC:
    return "OpenCL C";
  case Language::CUDA:
    return "CUDA C++";
  case Language::LLVMIR:
    return "LLVM IR";
  case Language::Unknown:
    break;
  }
  return "text of no known kind (PTX starts with .version)";
}

} // namespace streamexecutor
