//===- Directives.cpp - What a module and a body both hold ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "PTX/Directives.h"
#include "llvm/Support/MathExtras.h"

using llvm::StringRef;

namespace streamexecutor::ptx {

bool startsVariables(const Lexer &Tokens) {
  return Tokens.is(Token::Directive) &&
         (parseSpace(Tokens.peek().Text) || Tokens.is(".align") ||
          Tokens.is(".attribute"));
}

bool startsLinkage(const Lexer &Tokens) {
  return Tokens.is(".extern") || Tokens.is(".visible") || Tokens.is(".weak") ||
         Tokens.is(".common");
}

static uint64_t parseAlignment(Lexer &Tokens) {
  const char *Position = Tokens.getPosition();
  const uint64_t Alignment = Tokens.expectInteger();
  if (llvm::isPowerOf2_64(Alignment) && Alignment <= UINT32_MAX)
    return Alignment;
  Tokens.fail(Position, "expected a power of two up to 2^31 as the alignment");
  return 1;
}

static bool skipAttribute(Lexer &Tokens) {
  if (!Tokens.consume(".attribute"))
    return false;
  Tokens.expect("(");
  for (int Depth = 1; Depth && !Tokens.is(Token::End); Tokens.take())
    Depth += Tokens.is("(") - Tokens.is(")");
  return true;
}

/// Reads an alignment or an attribute, which may stand on either side of the
/// state space.
static bool parseProperty(Lexer &Tokens, Variable &V) {
  if (!Tokens.consume(".align"))
    return skipAttribute(Tokens);
  // After .ptr, the alignment is the pointee's.
  if (const uint64_t Alignment = parseAlignment(Tokens); !V.IsPointer)
    V.Alignment = std::max(V.Alignment, Alignment);
  return true;
}

/// Reads all of a declaration that comes before its names.
static Variable parseSpecifiers(Lexer &Tokens) {
  Variable V;
  while (parseProperty(Tokens, V))
    continue;
  if (const std::optional<Space> Where = parseSpace(Tokens.peek().Text))
    V.Where = *Where;
  else
    Tokens.failExpecting("a state space");
  Tokens.take();

  while (Tokens.is(Token::Directive)) {
    if (parseProperty(Tokens, V))
      continue;
    const StringRef Word = Tokens.peek().Text;
    if (const std::optional<Type> Element = parseType(Word)) {
      // After .ptr, an opaque type is the pointee's.
      if (!V.IsPointer || !Element->isOpaque())
        V.Element = *Element;
    } else if (Word == ".v2" || Word == ".v4" || Word == ".v8") {
      V.VectorWidth = Word.back() - '0';
    } else if (Word == ".ptr") {
      V.IsPointer = true;
    } else if (!V.IsPointer || !parseSpace(Word)) {
      Tokens.failExpecting("a type");
    }
    Tokens.take();
  }
  if (!V.Element.getBits())
    Tokens.failExpecting("a type");
  // Each launch has a copy of the parameters, with their padding.
  if (V.Where == Space::Parameter && V.Alignment > 1 << 20)
    Tokens.fail(Tokens.getPosition(),
                "a parameter's alignment is above the limit of 2^20");
  V.Alignment = std::max(V.Alignment, V.getBytes());
  return V;
}

static void checkSize(Lexer &Tokens, const Variable &V) {
  if (V.getBytes() > MaxVariableBytes)
    Tokens.fail(V.Name.data(), "'" + V.Name + "' is above the limit of " +
                                   Twine(MaxVariableBytes) + " bytes");
}

static void parseDeclarator(Lexer &Tokens, Variable &V) {
  V.Name = Tokens.expect(Token::Identifier, "a name");
  if (Tokens.consume("<")) {
    V.NameCount = Tokens.expectInteger();
    Tokens.expect(">");
  }
  while (Tokens.consume("[")) {
    V.Extents.push_back(Tokens.is("]") ? 0 : Tokens.expectInteger());
    Tokens.expect("]");
  }
  checkSize(Tokens, V);
}

/// Finds where the initializer ends, and what it says of the variable.
static void scanInitializer(Lexer &Tokens, Variable &V) {
  const char *Begin = Tokens.getPosition();
  uint64_t Elements = 0;
  auto Visit = [&](const Token &T, size_t Depth) {
    Elements += Depth == 1 && (!Elements || T.Text == ",");
    // An opaque variable's initializer names only its own fields.
    V.HoldsAddress |= T.Kind == Token::Identifier && T.Text != "WARP_SZ" &&
                      !V.Element.isOpaque();
  };
  if (Tokens.is("{"))
    Tokens.takeBraces(Visit);
  for (; !Tokens.is(Token::End) && !Tokens.is(";") && !Tokens.is(",");
       Tokens.take())
    Visit(Tokens.peek(), 0);
  V.Initializer = {Begin, size_t(Tokens.getPosition() - Begin)};
  if (!V.Extents.empty() && !V.Extents[0])
    V.Extents[0] = Elements;
  checkSize(Tokens, V);
}

void parseVariables(Lexer &Tokens, std::vector<Variable> &Variables) {
  const Variable Common = parseSpecifiers(Tokens);
  do {
    Variable &V = Variables.emplace_back(Common);
    parseDeclarator(Tokens, V);
    if (Tokens.consume("="))
      scanInitializer(Tokens, V);
  } while (Tokens.consume(","));
  Tokens.expect(";");
}

/// Reads a list in parentheses, if one is next.
static std::vector<Variable> parseParameters(Lexer &Tokens) {
  std::vector<Variable> Parameters;
  if (!Tokens.consume("(") || Tokens.consume(")"))
    return Parameters;
  do
    parseDeclarator(Tokens, Parameters.emplace_back(parseSpecifiers(Tokens)));
  while (Tokens.consume(","));
  Tokens.expect(")");
  return Parameters;
}

static void parseExtents(Lexer &Tokens, uint32_t (&Extents)[3]) {
  for (int I = 0; I < 3; ++I)
    Extents[I] = I == 0 || Tokens.consume(",")
                     ? std::clamp<uint64_t>(Tokens.expectInteger(), 1, 1 << 20)
                     : 1;
}

/// A .func needs no `;`, so its directives end where the module's go on.
static bool startsModuleStatement(const Lexer &Tokens) {
  static constexpr llvm::StringLiteral Words[] = {".entry", ".func", ".file",
                                                  ".section", ".alias"};
  return startsLinkage(Tokens) || startsVariables(Tokens) ||
         llvm::is_contained(Words, Tokens.peek().Text);
}

Function parsePrototype(Lexer &Tokens) {
  Function F;
  F.IsEntry = Tokens.take() == ".entry";
  skipAttribute(Tokens);
  if (!F.IsEntry)
    F.Results = parseParameters(Tokens);
  F.Name = Tokens.expect(Token::Identifier, "a function's name");
  F.Parameters = parseParameters(Tokens);

  while (Tokens.is(Token::Directive) && !startsModuleStatement(Tokens)) {
    const StringRef Directive = Tokens.take();
    if (Directive == ".reqntid")
      parseExtents(Tokens, F.RequiredBlock);
    else if (Directive == ".maxntid")
      parseExtents(Tokens, F.MaxBlock);
    else if (Directive == ".reqnctapercluster")
      parseExtents(Tokens, F.RequiredCluster);
    else if (Directive == ".maxclusterrank" && Tokens.is(Token::Number))
      F.MaxClusterBlocks =
          std::min<uint64_t>(Tokens.expectInteger(), UINT32_MAX);
    F.NeedsExplicitCluster |= Directive == ".explicitcluster";
    F.BlocksAreClusters |= Directive == ".blocksareclusters";
    // The rest only advise a compiler.
    while (Tokens.is(Token::Number) || Tokens.is(Token::String) ||
           Tokens.is(",") || Tokens.is("WARP_SZ"))
      Tokens.take();
    if (Directive == ".pragma")
      Tokens.expect(";");
  }
  return F;
}

std::optional<Target> parseTarget(Lexer &Tokens) {
  std::optional<Target> Result;
  do {
    const StringRef Name = Tokens.expect(Token::Identifier, "a target");
    StringRef Rest = Name;
    unsigned Number = 0;
    if ((Rest.consume_front("sm_") || Rest.consume_front("compute_")) &&
        !Rest.consumeInteger(10, Number))
      Result = {{Number / 10, Number % 10, Rest.empty() ? '\0' : Rest[0]},
                Name};
  } while (Tokens.consume(","));
  return Result;
}

std::pair<StringRef, StringRef> parseAlias(Lexer &Tokens) {
  const StringRef Alias = Tokens.expect(Token::Identifier, "a name");
  Tokens.expect(",");
  const StringRef Name = Tokens.expect(Token::Identifier, "a name");
  Tokens.expect(";");
  return {Alias, Name};
}

/// A number, a name, and perhaps a time and a size. Some compilers give the
/// directory as a string of its own.
void skipFile(Lexer &Tokens) {
  while (Tokens.is(Token::Number) || Tokens.is(Token::String) ||
         Tokens.is(",") || Tokens.is("WARP_SZ"))
    Tokens.take();
}

/// `.loc` has no end mark, and an instruction may follow it on its line.
void skipLocation(Lexer &Tokens) {
  for (int I = 0; I < 3; ++I)
    Tokens.expectInteger();
  while (Tokens.consume(",")) {
    // The name is a label's or a section's, and may have an offset.
    if (Tokens.take() == "function_name") {
      Tokens.take();
      Tokens.consume("+");
    }
    while (Tokens.is(Token::Number) || Tokens.is("WARP_SZ"))
      Tokens.take();
  }
}

void skipToSemicolon(Lexer &Tokens) {
  while (!Tokens.is(Token::End) && !Tokens.is(";") && !Tokens.is("\""))
    Tokens.take();
  Tokens.expect(";");
}

} // namespace streamexecutor::ptx
