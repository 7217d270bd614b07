//===- Definitions.cpp - The symbols that code defines --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CUDACompiler/Definitions.h"
#include "PTX/Module.h"
#include "llvm/ADT/StringSet.h"

#include <elf.h>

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

/// What lies past the end reads as zeros.
template <typename T>
static T readELFRecord(StringRef Bytes, uint64_t Start, uint64_t Index = 0) {
  T Value = {};
  llvm::copy(Bytes.substr(Start).substr(Index * sizeof(T), sizeof(T)),
             reinterpret_cast<char *>(&Value));
  return Value;
}

StrongDefinitions listCubinDefinitions(StringRef Cubin) {
  const auto Header = readELFRecord<Elf64_Ehdr>(Cubin, 0);
  auto GetSection = [&](uint64_t Index) {
    return readELFRecord<Elf64_Shdr>(Cubin, Header.e_shoff, Index);
  };
  for (unsigned I = 0; I < Header.e_shnum; ++I) {
    const Elf64_Shdr Table = GetSection(I);
    if (Table.sh_type != SHT_SYMTAB)
      continue;
    const StringRef Symbols = Cubin.substr(Table.sh_offset, Table.sh_size),
                    Strings = Cubin.substr(GetSection(Table.sh_link).sh_offset);
    std::vector<std::string> Names;
    for (size_t J = 0; J < Symbols.size() / sizeof(Elf64_Sym); ++J)
      if (const auto Symbol = readELFRecord<Elf64_Sym>(Symbols, 0, J);
          ELF64_ST_BIND(Symbol.st_info) == STB_GLOBAL &&
          Symbol.st_shndx != SHN_UNDEF && Symbol.st_shndx != SHN_COMMON)
        Names.push_back(Strings.substr(Symbol.st_name).split('\0').first.str());
    return Names;
  }
  return std::nullopt;
}

} // namespace streamexecutor::cuda
