//===- ToolkitLibrary.cpp - A library of the CUDA toolkit -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CUDACompiler/ToolkitLibrary.h"
#include "CUDACompiler/ToolkitSearch.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace streamexecutor::cuda {

Expected<ToolkitLibrary> ToolkitLibrary::find(llvm::StringRef Name) {
  Expected<std::string> Path =
      findToolkitLibrary(Name, ToolkitPlaces::ofThisProcess());
  if (!Path)
    return Path.takeError();
  return ToolkitLibrary(std::move(*Path));
}

ToolkitLibrary ToolkitLibrary::getSibling(llvm::StringRef File) const {
  auto Beside = [&](llvm::StringRef Library) {
    return ToolkitLibrary(
        (llvm::sys::path::parent_path(Library) + "/" + File).str());
  };
  if (llvm::SmallString<128> Real; !llvm::sys::fs::real_path(Path, Real))
    if (ToolkitLibrary Sibling = Beside(Real); !Sibling.Stamp.empty())
      return Sibling;
  return Beside(Path);
}

FieldList ToolkitLibrary::makeKey() const {
  FieldList Key;
  Key.add(Path).add(Stamp);
  return Key;
}

bool ToolkitLibrary::isFileOf(const SharedLibrary &Opened) const {
  return !Stamp.empty() && stampFile(Opened.getMappedFile()) == Stamp;
}

} // namespace streamexecutor::cuda
