//===- Module.cpp - The declarations of a PTX module ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "PTX/Module.h"
#include "Support/Errors.h"
#include "llvm/Support/MathExtras.h"

using llvm::StringRef;

namespace streamexecutor::ptx {

uint64_t Variable::getBytes() const {
  uint64_t Bytes = uint64_t(Element.getBytes()) * VectorWidth;
  for (uint64_t Extent : Extents)
    Bytes = llvm::SaturatingMultiply(Bytes, Extent);
  return Bytes;
}

Error Target::checkRunsOn(unsigned DeviceMajor, unsigned DeviceMinor) const {
  const auto Mine = std::pair(Major, Minor),
             Device = std::pair(DeviceMajor, DeviceMinor);
  if (Suffix == 'a' ? Mine == Device
                    : Mine <= Device && (!Suffix || Major == DeviceMajor))
    return Error::success();
  return unsupported("PTX for {0} does not run on compute capability {1}.{2}",
                     Name, DeviceMajor, DeviceMinor);
}

static uint64_t parseAlignment(Lexer &Tokens) {
  const char *Position = Tokens.getPosition();
  const uint64_t Alignment = Tokens.expectInteger();
  if (llvm::isPowerOf2_64(Alignment) && Alignment <= 1 << 20)
    return Alignment;
  Tokens.fail(Position, "expected a power of two up to 2^20 as the alignment");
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

/// Reads all of a declaration that comes before its names.
static Variable parseSpecifiers(Lexer &Tokens) {
  Variable V;
  if (const std::optional<Space> Where = parseSpace(Tokens.peek().Text))
    V.Where = *Where;
  else
    Tokens.failExpecting("a state space");
  Tokens.take();

  while (Tokens.is(Token::Directive)) {
    const StringRef Word = Tokens.peek().Text;
    if (Tokens.consume(".align")) {
      // After .ptr, the alignment is the pointee's.
      const uint64_t Alignment = parseAlignment(Tokens);
      V.Alignment = V.IsPointer ? V.Alignment : Alignment;
      continue;
    }
    if (skipAttribute(Tokens))
      continue;
    if (const std::optional<Type> Element = parseType(Word))
      V.Element = *Element;
    else if (Word == ".v2" || Word == ".v4" || Word == ".v8")
      V.VectorWidth = Word.back() - '0';
    else if (Word == ".ptr")
      V.IsPointer = true;
    else if (!V.IsPointer || !parseSpace(Word))
      Tokens.failExpecting("a type");
    Tokens.take();
  }
  if (!V.Element.getBits())
    Tokens.failExpecting("a type");
  V.Alignment = std::max(V.Alignment, V.getBytes());
  return V;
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
  if (V.getBytes() > MaxVariableBytes)
    Tokens.fail(V.Name.data(), "'" + V.Name + "' is above the limit of " +
                                   Twine(MaxVariableBytes) + " bytes");
}

void parseVariables(Lexer &Tokens, std::vector<Variable> &Variables) {
  const Variable Common = parseSpecifiers(Tokens);
  do {
    Variable &V = Variables.emplace_back(Common);
    parseDeclarator(Tokens, V);
    if (!Tokens.consume("="))
      continue;
    const char *Begin = Tokens.getPosition();
    if (Tokens.is("{"))
      Tokens.takeBraces();
    while (!Tokens.is(Token::End) && !Tokens.is(";") && !Tokens.is(","))
      Tokens.take();
    V.Initializer = {Begin, size_t(Tokens.getPosition() - Begin)};
  } while (Tokens.consume(","));
  Tokens.expect(";");
}

std::vector<Variable> parseParameters(Lexer &Tokens) {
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

static Function parseFunction(Lexer &Tokens) {
  Function F;
  F.IsEntry = Tokens.take() == ".entry";
  skipAttribute(Tokens);
  if (!F.IsEntry)
    F.Results = parseParameters(Tokens);
  F.Name = Tokens.expect(Token::Identifier, "a function's name");
  F.Parameters = parseParameters(Tokens);

  while (Tokens.is(Token::Directive)) {
    const StringRef Directive = Tokens.take();
    if (Directive == ".reqntid")
      parseExtents(Tokens, F.RequiredBlock);
    else if (Directive == ".maxntid")
      parseExtents(Tokens, F.MaxBlock);
    else if (Directive == ".reqnctapercluster")
      parseExtents(Tokens, F.RequiredCluster);
    // The rest only advise a compiler.
    while (Tokens.is(Token::Number) || Tokens.is(Token::String) ||
           Tokens.is(","))
      Tokens.take();
    if (Directive == ".pragma")
      Tokens.expect(";");
  }
  if (!Tokens.consume(";"))
    F.Body = Tokens.takeBraces();
  return F;
}

static Target parseTarget(Lexer &Tokens) {
  Target Result;
  do {
    const StringRef Name = Tokens.expect(Token::Identifier, "a target");
    StringRef Rest = Name;
    unsigned Number = 0;
    if ((Rest.consume_front("sm_") || Rest.consume_front("compute_")) &&
        !Rest.consumeInteger(10, Number))
      Result = {Name, Number / 10, Number % 10, Rest.empty() ? '\0' : Rest[0]};
  } while (Tokens.consume(","));
  if (Result.Name.empty())
    Tokens.failExpecting("a target such as sm_80");
  return Result;
}

static void parseDeclaration(Lexer &Tokens, Module &M) {
  const bool IsExtern = Tokens.consume(".extern");
  if (Tokens.is(".visible") || Tokens.is(".weak") || Tokens.is(".common"))
    Tokens.take();
  if (Tokens.is(".entry") || Tokens.is(".func"))
    return M.Functions.push_back(parseFunction(Tokens));
  if (!parseSpace(Tokens.peek().Text))
    return Tokens.failExpecting("a function or a variable");
  const size_t First = M.Variables.size();
  parseVariables(Tokens, M.Variables);
  for (Variable &V : llvm::drop_begin(M.Variables, First))
    V.IsExtern = IsExtern;
}

Expected<Module> parseModule(StringRef Source) {
  Module M;
  M.Source = Source;
  Lexer Tokens(Source, Source);
  Tokens.expect(".version");
  M.Version = Tokens.expect(Token::Number, "a version");
  Tokens.expect(".target");
  M.TheTarget = parseTarget(Tokens);

  while (!Tokens.is(Token::End)) {
    if (Tokens.consume(".address_size")) {
      M.AddressBits = Tokens.expectInteger();
    } else if (Tokens.consume(".target")) {
      M.TheTarget = parseTarget(Tokens);
    } else if (Tokens.is(".file") || Tokens.is(".loc") || Tokens.is("@")) {
      Tokens.skipLine();
    } else if (Tokens.consume(".section")) {
      Tokens.take();
      Tokens.takeBraces();
    } else if (Tokens.consume(".pragma")) {
      while (!Tokens.is(Token::End) && !Tokens.consume(";"))
        Tokens.take();
    } else if (Tokens.consume(".alias")) {
      const StringRef Alias = Tokens.expect(Token::Identifier, "a name");
      Tokens.expect(",");
      M.Aliases.emplace_back(Alias, Tokens.expect(Token::Identifier, "a name"));
      Tokens.expect(";");
    } else if (!Tokens.consume(";")) {
      parseDeclaration(Tokens, M);
    }
  }
  if (Error E = Tokens.takeError())
    return E;
  return M;
}

} // namespace streamexecutor::ptx
