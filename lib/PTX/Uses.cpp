//===- Uses.cpp - What a kernel needs of its module -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "PTX/Uses.h"
#include "PTX/LocalDeclarations.h"

using llvm::StringRef;

namespace streamexecutor::ptx {

using NameVisitor = llvm::function_ref<void(StringRef)>;

static void visitNames(StringRef Text, NameVisitor Visit) {
  for (Lexer Tokens(Text, Text); !Tokens.is(Token::End); Tokens.take())
    if (Tokens.is(Token::Identifier))
      Visit(Tokens.peek().Text);
}

static void visitNames(const Operand &O, NameVisitor Visit) {
  if (O.Kind == Operand::Name)
    Visit(O.Text);
  for (const Operand &Part : O.Parts)
    visitNames(Part, Visit);
}

static void addUse(const Module &M, StringRef Name, Uses &Found) {
  if (const Variable *V = M.findVariable(Name).Declaration)
    Found.Variables.insert(V);
  else if (const Function *F = M.findFunction(Name))
    Found.Functions.insert(F);
}

void addDirectUses(const Module &M, const Function &F, const Body &B,
                   Uses &Found) {
  const LocalDeclarations Locals(F, B);
  unsigned Scope = 0;
  auto Add = [&](StringRef Name) {
    // Most names are registers', which the module's tables rule out soonest.
    if ((M.findVariable(Name).Declaration || M.findFunction(Name)) &&
        !Locals.find(Name, Scope) && !Locals.isLabel(Name, Scope))
      addUse(M, Name, Found);
  };
  for (; Scope < B.Scopes.size(); ++Scope)
    for (const Variable &V : B.Scopes[Scope].Variables)
      if (V.HoldsAddress)
        visitNames(V.Initializer, Add);
  for (const Instruction &I : B.Instructions) {
    Scope = I.Scope;
    visitNames(I.Guard, Add);
    for (const Operand &O : I.Operands)
      visitNames(O, Add);
  }
}

void addDirectUses(const Module &M, const Variable &V, Uses &Found) {
  if (V.HoldsAddress)
    visitNames(V.Initializer, [&](StringRef Name) { addUse(M, Name, Found); });
}

Uses findUses(const Module &M, llvm::ArrayRef<const Function *> Roots,
              llvm::function_ref<void(const Body &)> Visit) {
  Uses Found;
  Found.Functions.insert(Roots.begin(), Roots.end());
  for (size_t Next = 0, NextVariable = 0; Next < Found.Functions.size();) {
    const Function &F = *Found.Functions[Next++];
    if (const auto B = llvm::expectedToOptional(parseBody(M, F))) {
      addDirectUses(M, F, *B, Found);
      if (Visit)
        Visit(*B);
    } else {
      visitNames(F.Body, [&](StringRef Name) { addUse(M, Name, Found); });
    }
    while (NextVariable < Found.Variables.size())
      addDirectUses(M, *Found.Variables[NextVariable++], Found);
  }
  return Found;
}

} // namespace streamexecutor::ptx
