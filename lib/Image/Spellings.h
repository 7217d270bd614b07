//===- Spellings.h - The names that instantiated templates ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A symbol has lost the typedefs, enumerators and default arguments that its
/// author wrote. So the name that the compiler was asked for is kept after the
/// code, as a line `// se-name SYMBOL SOURCE`. PTX takes that for a
/// comment, and no reader of a cubin goes so far.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_IMAGE_SPELLINGS_H
#define STREAMEXECUTOR_LIB_IMAGE_SPELLINGS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace streamexecutor {

struct Spelling {
  llvm::StringRef Symbol;
  /// The expression that the author wrote.
  llvm::StringRef Source;
};

void appendSpelling(std::string &Image, Spelling Added);

/// Gives a CUDA binary that has none the spellings of what it was made from.
void copySpellings(llvm::StringRef From, std::string &To);

/// The end of \p Image that holds its spellings, which may be empty.
llvm::StringRef findSpellings(llvm::StringRef Image);

/// The results point into \p Image.
std::vector<Spelling> readSpellings(llvm::StringRef Image);

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_IMAGE_SPELLINGS_H
