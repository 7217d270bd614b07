//===- Files.h - Reading and writing whole files ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_SUPPORT_FILES_H
#define STREAMEXECUTOR_LIB_SUPPORT_FILES_H

#include "streamexecutor/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace streamexecutor {

/// A failure is an invalid argument, and names the path.
Expected<std::unique_ptr<llvm::MemoryBuffer>> readFile(const Twine &Path);
Error writeFile(const Twine &Path, llvm::StringRef Contents);

/// The folder in which \p Path names a file. It is never empty.
std::string getDirectoryOf(llvm::StringRef Path);

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_SUPPORT_FILES_H
