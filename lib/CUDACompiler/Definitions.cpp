//===- Definitions.cpp - The symbols that code defines --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CUDACompiler/Definitions.h"
#include "Image/Cubin.h"
#include "PTX/Module.h"
#include "llvm/ADT/StringSet.h"

using llvm::StringRef;

namespace streamexecutor::cuda {

/// Reads from .func or .entry up to the body or the semicolon.
static StringRef takeFunctionHead(ptx::Lexer &Tokens) {
  StringRef Name;
  for (int Depth = 0;
       !Tokens.is(ptx::Token::End) && !Tokens.is("{") && !Tokens.is(";");) {
    Depth += int(Tokens.is("(")) - int(Tokens.is(")"));
    if (Name.empty() && !Depth && Tokens.is(ptx::Token::Identifier))
      Name = Tokens.peek().Text;
    if (Tokens.take() == ".pragma")
      while (!Tokens.is(ptx::Token::End) && Tokens.take() != ";")
        continue;
  }
  return Name;
}

StrongDefinitions listPTXDefinitions(StringRef Text) {
  std::vector<std::string> Names;
  llvm::StringSet<> Declared;
  ptx::Lexer Tokens(Text, Text);
  while (!Tokens.is(ptx::Token::End)) {
    if (Tokens.is("{")) {
      Tokens.takeBraces();
    } else if (Tokens.consume(".alias")) {
      if (const StringRef Name = Tokens.take(); Declared.contains(Name))
        Names.push_back(Name.str());
    } else if (Tokens.take() != ".visible") {
      continue;
    } else if (Tokens.is(".func") || Tokens.is(".entry")) {
      const StringRef Name = takeFunctionHead(Tokens);
      if (Tokens.is("{"))
        Names.push_back(Name.str());
      else
        Declared.insert(Name);
    } else if (ptx::parseSpace(Tokens.peek().Text)) {
      std::vector<ptx::Variable> Variables;
      ptx::parseVariables(Tokens, Variables);
      for (const ptx::Variable &V : Variables)
        Names.push_back(V.Name.str());
    }
  }
  if (llvm::errorToBool(Tokens.takeError()))
    return std::nullopt;
  return Names;
}

StrongDefinitions listCubinDefinitions(StringRef Cubin) {
  const auto Symbols = listCubinSymbols(Cubin);
  if (!Symbols)
    return std::nullopt;
  std::vector<std::string> Names;
  for (const CubinSymbol &Each : *Symbols)
    if (Each.IsStrongDefinition)
      Names.push_back(Each.Name.str());
  return Names;
}

} // namespace streamexecutor::cuda
