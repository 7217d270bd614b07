//===- CacheDirectory.h - A bounded directory of entries --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Each entry is a file, whose modification time is that of its last use. One
/// more file, the ledger, holds the entries' total size and a queue of the
/// entries that the last scan of the directory found, oldest first. A store
/// that needs room takes from that queue, and passes over what was used since.
/// The directory is scanned only when the queue runs out or proves wrong, so a
/// scan of N entries is shared among N uses.
///
/// LLVM's cache is not used: it scans the directory to prune it, checks no
/// contents, and its temporary files install signal handlers.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CACHE_CACHEDIRECTORY_H
#define STREAMEXECUTOR_LIB_CACHE_CACHEDIRECTORY_H

#include "llvm/Support/MemoryBuffer.h"

#include <array>
#include <string>

namespace streamexecutor {

using EntryHash = std::array<uint8_t, 32>;

/// Threads and processes may share a directory. Nothing here fails: an entry is
/// only missing, or not stored.
class CacheDirectory {
public:
  explicit CacheDirectory(std::string Root) : Root(std::move(Root)) {}

  static std::string getFileName(const EntryHash &Hash);

  /// Null if there is no such entry.
  std::unique_ptr<llvm::MemoryBuffer> read(const EntryHash &Hash) const;

  void markUsed(const EntryHash &Hash) const;

  /// Removes the entries that were used least recently, as far as is needed to
  /// stay within \p MaxBytes. No reader sees half of an entry.
  void store(const EntryHash &Hash, llvm::StringRef Bytes,
             uint64_t MaxBytes) const;

private:
  std::string Root;
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_CACHE_CACHEDIRECTORY_H
