//===- DiskCache.h - Compiled code, kept between processes ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// An entry is written under another name and then renamed, so no reader sees
/// half of one, and it ends in a checksum, so none takes a damaged one. LLVM's
/// pruning bounds the directory. LLVM's cache itself is not used: it checks no
/// contents, and its temporary files install signal handlers.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CUDACOMPILER_DISKCACHE_H
#define STREAMEXECUTOR_LIB_CUDACOMPILER_DISKCACHE_H

#include "streamexecutor/platforms/cuda/CUDACompiler.h"
#include "llvm/ADT/STLExtras.h"

#include <optional>

namespace streamexecutor::cuda {

/// A list of strings, as bytes that no other list gives.
class FieldList {
public:
  FieldList &add(llvm::StringRef Field);
  FieldList &addAll(llvm::ArrayRef<std::string> Fields);
  llvm::StringRef getBytes() const { return Bytes; }

private:
  std::string Bytes;
};

/// A file's size and time, or nothing if there is no such file.
std::string stampFile(const std::string &Path);

struct CacheEntry {
  CompiledCode Result;
  /// The files that the compiler may have read or looked for, and their stamps.
  std::vector<std::string> Files;
  std::vector<std::string> Stamps;

  std::string encode(llvm::StringRef Name) const;
  /// Fails on anything but what encode() gave for the same \p Name.
  static std::optional<CacheEntry> decode(llvm::StringRef Bytes,
                                          llvm::StringRef Name);
};

/// Returns the result for \p Key, from the cache or else from \p Make.
/// \p ListFiles gives the files that the result depends on besides.
Expected<CompiledCode>
getOrMake(const CacheOptions &Options, const FieldList &Key,
          llvm::function_ref<std::vector<std::string>()> ListFiles,
          llvm::function_ref<Expected<CompiledCode>()> Make);

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_CUDACOMPILER_DISKCACHE_H
