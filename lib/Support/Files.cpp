//===- Files.cpp - Reading and writing whole files ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Support/Files.h"
#include "Support/Errors.h"

namespace streamexecutor {

Expected<std::unique_ptr<llvm::MemoryBuffer>> readFile(const Twine &Path) {
  auto File = llvm::MemoryBuffer::getFile(Path);
  if (!File)
    return invalidArgument("cannot read {0}: {1}", Path.str(),
                           File.getError().message());
  return std::move(*File);
}

Error writeFile(const Twine &Path, llvm::StringRef Contents) {
  if (Error E = llvm::writeToOutput(Path.str(), [&](llvm::raw_ostream &OS) {
        OS << Contents;
        return Error::success();
      }))
    return invalidArgument("cannot write {0}", llvm::toString(std::move(E)));
  return Error::success();
}

} // namespace streamexecutor
