//===- Files.cpp - Reading and writing whole files ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Support/Files.h"
#include "Support/Errors.h"
#include "llvm/Support/Path.h"

namespace streamexecutor {

Expected<std::unique_ptr<llvm::MemoryBuffer>> readFile(const Twine &Path) {
  auto File = llvm::MemoryBuffer::getFile(Path);
  if (!File)
    return invalidArgument("cannot read {0}: {1}", Path.str(),
                           File.getError().message());
  return std::move(*File);
}

Error writeFile(const Twine &Path, llvm::StringRef Contents) {
  // llvm::writeToOutput would take over the program's signal handlers, and put
  // a new file in the place of a pipe or a link.
  std::error_code Failure;
  llvm::raw_fd_ostream OS(Path.str(), Failure);
  if (!Failure) {
    (OS << Contents).flush();
    Failure = OS.error();
    OS.clear_error();
  }
  if (Failure)
    return invalidArgument("cannot write {0}: {1}", Path.str(),
                           Failure.message());
  return Error::success();
}

std::string getDirectoryOf(llvm::StringRef Path) {
  const llvm::StringRef Parent = llvm::sys::path::parent_path(Path);
  return Parent.empty() ? "." : Parent.str();
}

} // namespace streamexecutor
