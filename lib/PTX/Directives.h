//===- Directives.h - What a module and a body both hold --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PTX_DIRECTIVES_H
#define STREAMEXECUTOR_LIB_PTX_DIRECTIVES_H

#include "PTX/Module.h"

namespace streamexecutor::ptx {

/// Whether parseVariables should read what is next.
bool startsVariables(const Lexer &Tokens);
/// Whether .extern, .visible, .weak or .common is next.
bool startsLinkage(const Lexer &Tokens);

/// Reads from .entry or .func up to the `;` or the body.
Function parsePrototype(Lexer &Tokens);

/// \name Each of these starts after the directive's own word.
/// @{
/// Gives nothing if the list has only options.
std::optional<Target> parseTarget(Lexer &Tokens);
std::pair<llvm::StringRef, llvm::StringRef> parseAlias(Lexer &Tokens);
void skipFile(Lexer &Tokens);
void skipLocation(Lexer &Tokens);
void skipToSemicolon(Lexer &Tokens);
/// @}

} // namespace streamexecutor::ptx

#endif // STREAMEXECUTOR_LIB_PTX_DIRECTIVES_H
