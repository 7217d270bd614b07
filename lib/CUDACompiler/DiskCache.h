//===- DiskCache.h - Compiled code, kept between processes ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// An entry is named by a key, which has all that is known before the tool
/// runs. It holds the stamps of the files that the tool then turned out to
/// need, and ends in a checksum, so no reader takes a stale or a damaged one.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CUDACOMPILER_DISKCACHE_H
#define STREAMEXECUTOR_LIB_CUDACOMPILER_DISKCACHE_H

#include "CUDACompiler/FileStamps.h"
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

struct CacheEntry {
  CompiledCode Result;
  /// The files that the tool may have read or looked for.
  FileStamps Files;

  std::string encode(llvm::StringRef Name) const;
  /// Fails on anything but what encode() gave for the same \p Name.
  static std::optional<CacheEntry> decode(llvm::StringRef Bytes,
                                          llvm::StringRef Name);
};

/// Runs a tool. Unless its argument is null, it sets that to the files that
/// the result depends on. If it cannot tell, it leaves it without a value.
using ResultMaker =
    llvm::function_ref<Expected<CompiledCode>(std::optional<FileStamps> *)>;

/// Returns the result for \p Key, from the cache or else from \p Make. A result
/// whose files are not known is not stored.
Expected<CompiledCode> getOrMake(const CacheOptions &Options,
                                 const FieldList &Key, ResultMaker Make);

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_CUDACOMPILER_DISKCACHE_H
