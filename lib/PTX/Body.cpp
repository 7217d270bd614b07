//===- Body.cpp - The statements of a PTX function ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "PTX/Body.h"
#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace streamexecutor::ptx {

std::string Instruction::getName() const {
  return Opcode.str() + llvm::join(Modifiers, "");
}

static void skipToSemicolon(Lexer &Tokens) {
  while (!Tokens.is(Token::End) && !Tokens.is(";"))
    Tokens.take();
  Tokens.expect(";");
}

static Label parseLabel(Lexer &Tokens, StringRef Name, size_t Position) {
  Label L = {Name, Position, {}};
  if (Tokens.is(".callprototype") || Tokens.is(".calltargets"))
    skipToSemicolon(Tokens);
  else if (Tokens.consume(".branchtargets")) {
    do
      L.Targets.push_back(Tokens.expect(Token::Identifier, "a label"));
    while (Tokens.consume(","));
    Tokens.expect(";");
  }
  return L;
}

static void parseInstructionOrLabel(Lexer &Tokens, unsigned Scope, Body &B) {
  Instruction I;
  I.Scope = Scope;
  if (Tokens.consume("@")) {
    I.Guard.Kind = Operand::Name;
    I.Guard.IsNegated = Tokens.consume("!");
    I.Guard.Text = Tokens.expect(Token::Identifier, "a predicate");
  }
  I.Opcode = Tokens.expect(Token::Identifier, "an instruction");
  if (I.Guard.Text.empty() && Tokens.consume(":"))
    return B.Scopes[Scope].Labels.push_back(
        parseLabel(Tokens, I.Opcode, B.Instructions.size()));

  while (Tokens.is(Token::Directive))
    I.Modifiers.push_back(Tokens.take());
  if (!Tokens.is(";")) {
    do
      I.Operands.push_back(parseOperand(Tokens));
    while (Tokens.consume(","));
  }
  if (!Tokens.consume(";"))
    Tokens.failExpecting("',' or ';'");
  B.Instructions.push_back(std::move(I));
}

/// `.loc` has no end mark, and an instruction may follow it on its line.
static void skipLocation(Lexer &Tokens) {
  for (int I = 0; I < 3; ++I)
    Tokens.expectInteger();
  while (Tokens.consume(",")) {
    if (Tokens.take() == "function_name")
      parseOperand(Tokens);
    while (Tokens.is(Token::Number))
      Tokens.take();
  }
}

Expected<Body> parseBody(const Module &M, const Function &F) {
  Body B;
  B.Scopes.emplace_back();
  if (F.Body.empty())
    return B;
  Lexer Tokens(M.Source, F.Body.drop_front().drop_back());
  for (unsigned Current = 0, Depth = 0; !Tokens.is(Token::End);) {
    if (Tokens.is("{")) {
      if (++Depth > MaxNesting)
        Tokens.fail(Tokens.getPosition(),
                    "blocks nest deeper than the limit of " +
                        Twine(MaxNesting));
      Tokens.take();
      B.Scopes.emplace_back().Parent =
          std::exchange(Current, static_cast<unsigned>(B.Scopes.size()));
    } else if (Tokens.consume("}")) {
      --Depth;
      Current = B.Scopes[Current].Parent;
    } else if (Tokens.consume(".loc")) {
      skipLocation(Tokens);
    } else if (Tokens.is(".file")) {
      Tokens.skipLine();
    } else if (Tokens.is(".pragma")) {
      skipToSemicolon(Tokens);
    } else if (Tokens.is(Token::Directive) && parseSpace(Tokens.peek().Text)) {
      parseVariables(Tokens, B.Scopes[Current].Variables);
    } else if (!Tokens.consume(";")) {
      parseInstructionOrLabel(Tokens, Current, B);
    }
  }
  if (Error E = Tokens.takeError())
    return E;
  return B;
}

} // namespace streamexecutor::ptx
