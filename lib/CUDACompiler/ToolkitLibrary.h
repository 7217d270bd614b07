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
  explicit ToolkitLibrary(std::string File)
      : Path(std::move(File)), Stamp(stampFile(Path)) {}

  /// Looks for `lib<Name>.so.<major>` in the places of this process.
  static Expected<ToolkitLibrary> find(llvm::StringRef Name);

  /// The library named \p File that was installed with this one.
  ToolkitLibrary getSibling(llvm::StringRef File) const;

  const std::string &getPath() const { return Path; }
  const std::string &getStamp() const { return Stamp; }

  /// The start of a key for its results.
  FieldList makeKey() const;

  Expected<SharedLibrary> open() const { return SharedLibrary::open(Path); }

  /// Whether \p Opened came from the file that was stamped. After an upgrade,
  /// a process goes on with the version that it had loaded.
  bool isFileOf(const SharedLibrary &Opened) const;

private:
  std::string Path;
  std::string Stamp;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_CUDACOMPILER_TOOLKITLIBRARY_H
