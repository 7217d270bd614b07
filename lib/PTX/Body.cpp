//===- Body.cpp - The statements of a PTX function ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "PTX/Body.h"
#include "PTX/Directives.h"
#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace streamexecutor::ptx {

std::string Instruction::getName() const {
  return Opcode.str() + llvm::join(Modifiers, "");
}

static Label parseLabel(Lexer &Tokens, StringRef Name, size_t Position) {
  Label L = {Name, Position, {}};
  if (Tokens.is(".callprototype") || Tokens.is(".calltargets"))
    skipToSemicolon(Tokens);
  else if (Tokens.consume(".branchtargets")) {
    do {
      LabelRange &Range = L.Targets.emplace_back();
      Range.Name = Tokens.expect(Token::Identifier, "a label");
      if (Tokens.consume("<")) {
        Range.Count = Tokens.expectInteger();
        Tokens.expect(">");
      }
    } while (Tokens.consume(","));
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
    I.Operands.reserve(3);
    do
      I.Operands.push_back(parseOperand(Tokens));
    while (Tokens.consume(","));
  }
  if (!Tokens.consume(";"))
    Tokens.failExpecting("',' or ';'");
  B.Instructions.push_back(std::move(I));
}

static void parseLocalVariables(Lexer &Tokens, const Function &F,
                                unsigned Scope, Body &B) {
  std::vector<Variable> &Variables = B.Scopes[Scope].Variables;
  const size_t First = Variables.size();
  parseVariables(Tokens, Variables);
  if (F.HasParametersInBody && Variables.back().Where == Space::Parameter)
    llvm::append_range(B.Outer.Parameters, llvm::drop_begin(Variables, First));
}

static void parseDirective(Lexer &Tokens, const Function &F, unsigned Scope,
                           Body &B) {
  if (startsVariables(Tokens)) {
    parseLocalVariables(Tokens, F, Scope, B);
  } else if (Tokens.consume(".loc")) {
    skipLocation(Tokens);
  } else if (Tokens.consume(".file")) {
    skipFile(Tokens);
  } else if (Tokens.consume(".pragma")) {
    skipToSemicolon(Tokens);
  } else if (Tokens.consume(".alias")) {
    B.Outer.Aliases.push_back(parseAlias(Tokens));
  } else if (Tokens.consume(".target")) {
    if (const std::optional<Target> Named = parseTarget(Tokens))
      B.Outer.LastTarget = Named;
  } else if (startsLinkage(Tokens) || Tokens.is(".func")) {
    if (startsLinkage(Tokens))
      Tokens.take();
    if (!Tokens.is(".func"))
      Tokens.failExpecting("'.func'");
    B.Outer.Prototypes.push_back(parsePrototype(Tokens));
    Tokens.expect(";");
  } else {
    Tokens.failExpecting("an instruction");
  }
}

Expected<Body> parseBody(const Module &M, const Function &F) {
  Body B;
  B.Scopes.emplace_back();
  if (F.Body.empty())
    return B;
  B.Instructions.reserve(std::min<size_t>(F.Body.count(';'), 1 << 16));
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
    } else if (Tokens.is(Token::Directive)) {
      parseDirective(Tokens, F, Current, B);
    } else if (!Tokens.consume(";")) {
      parseInstructionOrLabel(Tokens, Current, B);
    }
  }
  if (Error E = Tokens.takeError(M.Lines))
    return E;
  return B;
}

} // namespace streamexecutor::ptx
