//===- ToolkitLibrary.cpp - A library of the CUDA toolkit -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CUDACompiler/ToolkitLibrary.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace streamexecutor::cuda {

ToolkitLibrary ToolkitLibrary::find(llvm::StringRef Name) {
  const std::string File = ("lib" + Name + ".so." SE_CUDA_MAJOR).str();
  std::vector<std::string> Directories = SharedLibrary::getSearchPath();
  Directories.emplace_back(SE_CUDA_LIBRARY_DIR);
  for (const std::string &Directory : Directories)
    if (std::string Path = (Twine(Directory) + "/" + File).str();
        llvm::sys::fs::exists(Path))
      return ToolkitLibrary(std::move(Path));

  return ToolkitLibrary(File);
}

FieldList ToolkitLibrary::makeKey() const {
  // The loader finds a bare name through its own cache.
  const bool IsBareName = !llvm::sys::path::has_parent_path(Path);
  FieldList Key;
  Key.add(Path).add(stampFile(IsBareName ? "/etc/ld.so.cache" : Path));
  return Key;
}

std::vector<std::string> ToolkitLibrary::listFiles() const {
  if (const auto Library = llvm::expectedToOptional(open()))
    return {Library->getPath()};
  return {};
}

} // namespace streamexecutor::cuda
