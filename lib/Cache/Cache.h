//===- Cache.h - Bytes by key, kept between processes -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CACHE_CACHE_H
#define STREAMEXECUTOR_LIB_CACHE_CACHE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace streamexecutor {

/// A list of strings, as bytes that no other list gives.
class FieldList {
public:
  FieldList &add(llvm::StringRef Field);
  FieldList &addAll(llvm::ArrayRef<std::string> Fields);
  llvm::StringRef getBytes() const { return Bytes; }

private:
  std::string Bytes;
};

/// An entry ends in its name and a checksum, so no reader takes a damaged or a
/// misplaced one. Nothing here fails: an entry is only missing, or not stored.
class Cache {
public:
  static constexpr uint64_t DefaultMaxBytes = uint64_t(1) << 30;
  /// Of the name and the checksum.
  static constexpr size_t SealBytes = 40;

  /// An empty \p Directory stands for SE_CACHE_DIR, or else the user's own.
  Cache(llvm::StringRef Directory, uint64_t MaxBytes);

  bool isEnabled() const { return !Root.empty(); }
  std::optional<std::string> find(const FieldList &Key) const;
  void store(const FieldList &Key, llvm::StringRef Bytes) const;

private:
  std::string Root;
  uint64_t MaxBytes;
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_CACHE_CACHE_H
