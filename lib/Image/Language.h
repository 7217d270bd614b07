//===- Language.h - Telling the language of a text ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_IMAGE_LANGUAGE_H
#define STREAMEXECUTOR_LIB_IMAGE_LANGUAGE_H

#include "llvm/ADT/StringRef.h"

namespace streamexecutor {

enum class Language { Unknown, PTX, OpenCLC, CUDA, LLVMIR };

struct LanguageGuess {
  /// PTX includes text that is damaged, so that PTX's parser says how.
  Language Likeliest;
  /// Macros and included files can make OpenCL C of what looks like CUDA C++.
  bool MayBeOpenCLC;
};

LanguageGuess guessLanguage(llvm::StringRef Text);

/// Completes "the image is".
llvm::StringRef describeLanguage(Language L);

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_IMAGE_LANGUAGE_H
