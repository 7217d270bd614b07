//===- ToolkitLibrary.h - A library of the CUDA toolkit ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CUDACOMPILER_TOOLKITLIBRARY_H
#define STREAMEXECUTOR_LIB_CUDACOMPILER_TOOLKITLIBRARY_H

#include "CUDACompiler/DiskCache.h"
#include "Support/SharedLibrary.h"

namespace streamexecutor::cuda {

/// Opening NVRTC takes far longer than reading a cache entry, so a library is
/// told from its other versions by its file, without opening it.
class ToolkitLibrary {
public:
  explicit ToolkitLibrary(std::string Path) : Path(std::move(Path)) {}

  /// Looks for `lib<Name>.so.<major>` on the loader's search path, and then in
  /// the toolkit that this was built with. Otherwise it is left to the loader.
  static ToolkitLibrary find(llvm::StringRef Name);

  /// The start of a key for its results.
  FieldList makeKey() const;

  /// The library's file, which its results depend on. This opens it.
  std::vector<std::string> listFiles() const;

  Expected<SharedLibrary> open() const { return SharedLibrary::open(Path); }

private:
  std::string Path;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_CUDACOMPILER_TOOLKITLIBRARY_H
