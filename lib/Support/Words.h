//===- Words.h - The words of a C-like text -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_SUPPORT_WORDS_H
#define STREAMEXECUTOR_LIB_SUPPORT_WORDS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringExtras.h"

namespace streamexecutor {

inline bool isNameCharacter(char C) {
  return llvm::isAlnum(C) || C == '_' || C == '$' || !llvm::isASCII(C);
}

inline bool isOneOf(llvm::StringRef Word,
                    llvm::ArrayRef<llvm::StringRef> Words) {
  return llvm::is_contained(Words, Word);
}

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_SUPPORT_WORDS_H
