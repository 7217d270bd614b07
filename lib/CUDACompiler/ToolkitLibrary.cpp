//===- ToolkitLibrary.cpp - A library of the CUDA toolkit -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CUDACompiler/ToolkitLibrary.h"
#include "llvm/Support/FileSystem.h"

namespace streamexecutor::cuda {

Expected<ToolkitLibrary> ToolkitLibrary::find(llvm::StringRef Name) {
  const std::string File = ("lib" + Name + ".so." SE_CUDA_MAJOR).str();
  std::vector<std::string> Directories = SharedLibrary::getSearchPath();
  Directories.emplace_back(SE_CUDA_LIBRARY_DIR);
  for (const std::string &Directory : Directories)
    if (std::string Path = (Twine(Directory) + "/" + File).str();
        llvm::sys::fs::exists(Path))
      return ToolkitLibrary(std::move(Path));

  Expected<SharedLibrary> Library = SharedLibrary::open(File);
  if (!Library)
    return Library.takeError();
  return ToolkitLibrary(Library->getPath());
}

FieldList ToolkitLibrary::makeKey() const {
  FieldList Key;
  Key.add(Path).add(stampFile(Path));
  return Key;
}

} // namespace streamexecutor::cuda
