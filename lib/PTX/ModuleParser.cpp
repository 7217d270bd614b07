//===- ModuleParser.cpp - The statements of a PTX module ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "PTX/Body.h"
#include "PTX/Directives.h"

using llvm::StringRef;

namespace streamexecutor::ptx {

/// Adds to \p M what its last function's body declares for the whole module. A
/// body that does not parse adds nothing, and fails where it is used.
static void hoistDeclarations(Module &M) {
  auto B = llvm::expectedToOptional(parseBody(M, M.Functions.back()));
  if (!B)
    return;
  Body::ForModule &Outer = B->Outer;
  llvm::append_range(M.Functions.back().Parameters, Outer.Parameters);
  llvm::append_range(M.Functions, Outer.Prototypes);
  llvm::append_range(M.Aliases, Outer.Aliases);
  M.TheTarget = Outer.LastTarget.value_or(M.TheTarget);
}

static void parseFunction(Lexer &Tokens, Module &M) {
  Function &F = M.Functions.emplace_back(parsePrototype(Tokens));
  if (Tokens.consume(";") ||
      (!F.IsEntry && (Tokens.is(Token::Directive) || Tokens.is(Token::End) ||
                      Tokens.is("@"))))
    return;
  F.HasParametersInBody = F.IsEntry && F.Parameters.empty() &&
                          M.getISAVersion() < std::pair(1U, 4U);
  // Few bodies do, and the others need not be parsed here.
  bool MayDeclare = F.HasParametersInBody;
  F.Body = Tokens.takeBraces(
      [&](const Token &T, size_t) {
        MayDeclare |=
            T.Text == ".func" || T.Text == ".alias" || T.Text == ".target";
      },
      /*SkipsNames=*/true);
  if (MayDeclare)
    hoistDeclarations(M);
}

static void parseDeclaration(Lexer &Tokens, Module &M) {
  bool IsExtern = false;
  while (startsLinkage(Tokens))
    IsExtern |= Tokens.take() == ".extern";
  if (Tokens.is(".entry") || Tokens.is(".func"))
    return parseFunction(Tokens, M);
  if (!startsVariables(Tokens))
    return Tokens.failExpecting("a function or a variable");
  const size_t First = M.Variables.size();
  parseVariables(Tokens, M.Variables);
  for (Variable &V : llvm::drop_begin(M.Variables, First))
    V.IsExtern = IsExtern;
}

/// After its first `@`, `@@DWARF` has a directive and a list of values.
static void skipDWARF(Lexer &Tokens) {
  Tokens.expect("@");
  Tokens.expect("DWARF");
  Tokens.expect(Token::Directive, "a directive");
  do {
    Tokens.consume("@");
    Tokens.consume("-");
    Tokens.take();
  } while (Tokens.consume(",") || Tokens.consume("+") || Tokens.consume("-"));
}

Expected<Module> parseModule(StringRef Source) {
  Module M;
  M.Source = Source;
  M.Lines = LineIndex(Source);
  Lexer Tokens(Source, Source);
  Tokens.expect(".version");
  M.Version = Tokens.expect(Token::Number, "a version");
  Tokens.expect(".target");
  if (const std::optional<Target> First = parseTarget(Tokens))
    M.TheTarget = *First;
  else
    Tokens.failExpecting("a target such as sm_80");

  while (!Tokens.is(Token::End)) {
    if (Tokens.consume(".address_size")) {
      M.AddressBits = Tokens.expectInteger();
    } else if (Tokens.consume(".target")) {
      M.TheTarget = parseTarget(Tokens).value_or(M.TheTarget);
    } else if (Tokens.consume(".file")) {
      skipFile(Tokens);
    } else if (Tokens.consume(".loc")) {
      skipLocation(Tokens);
    } else if (Tokens.consume("@")) {
      skipDWARF(Tokens);
    } else if (Tokens.consume(".section")) {
      Tokens.take();
      Tokens.takeBraces();
    } else if (Tokens.consume(".pragma")) {
      skipToSemicolon(Tokens);
    } else if (Tokens.consume(".alias")) {
      M.Aliases.push_back(parseAlias(Tokens));
    } else if (!Tokens.consume(";")) {
      parseDeclaration(Tokens, M);
    }
  }
  if (Error E = Tokens.takeError(M.Lines))
    return E;
  M.indexNames();
  return M;
}

} // namespace streamexecutor::ptx
