//===- DiskCache.h - Compiled code, kept between processes ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// An entry is named by a key, which has all that is known before the tool
/// runs. It holds the stamps of the files that the tool then turned out to
/// need, so no reader takes a stale one.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CUDACOMPILER_DISKCACHE_H
#define STREAMEXECUTOR_LIB_CUDACOMPILER_DISKCACHE_H

#include "Cache/Cache.h"
#include "Cache/FileStamps.h"
#include "streamexecutor/platforms/cuda/CUDACompiler.h"
#include "llvm/ADT/STLExtras.h"

#include <optional>

namespace streamexecutor::cuda {

struct CacheEntry {
  CompiledCode Result;
  /// The files that the tool may have read or looked for.
  FileStamps Files;

  std::string encode() const;
  /// Fails on anything but what encode() gave.
  static std::optional<CacheEntry> decode(llvm::StringRef Fields);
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
