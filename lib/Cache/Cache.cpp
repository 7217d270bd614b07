//===- Cache.cpp - Bytes by key, kept between processes -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Cache/Cache.h"
#include "Cache/CacheDirectory.h"
#include "Support/Environment.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SHA256.h"
#include "llvm/Support/xxhash.h"

using llvm::StringRef;

namespace streamexecutor {

static std::string encodeNumber(uint64_t Number) {
  std::string Bytes(sizeof(Number), '\0');
  llvm::support::endian::write64le(Bytes.data(), Number);
  return Bytes;
}

FieldList &FieldList::add(StringRef Field) {
  Bytes += encodeNumber(Field.size());
  Bytes += Field;
  return *this;
}

FieldList &FieldList::addAll(llvm::ArrayRef<std::string> Fields) {
  Bytes += encodeNumber(Fields.size());
  for (const std::string &Field : Fields)
    add(Field);
  return *this;
}

static EntryHash hashKey(const FieldList &Key) {
  llvm::SHA256 Hasher;
  // With a new layout come new names, and old entries age out.
  Hasher.update("streamexecutor cache entry 3");
  Hasher.update(Key.getBytes());
  EntryHash Hash = {};
  llvm::copy(Hasher.final(), Hash.begin());
  return Hash;
}

static std::string makeSeal(const EntryHash &Hash, StringRef Bytes) {
  return std::string(Hash.begin(), Hash.end()) +
         encodeNumber(llvm::xxHash64(Bytes));
}

Cache::Cache(StringRef Directory, uint64_t MaxBytes) : MaxBytes(MaxBytes) {
  if (!MaxBytes)
    return;
  Root = (Directory.empty() ? getSetting("SE_CACHE_DIR") : Directory).str();
  if (llvm::SmallString<128> Path;
      Root.empty() && llvm::sys::path::cache_directory(Path))
    Root = (Path + "/streamexecutor").str();
}

std::optional<std::string> Cache::find(const FieldList &Key) const {
  if (!isEnabled())
    return std::nullopt;
  const CacheDirectory Directory(Root);
  const EntryHash Hash = hashKey(Key);
  const std::unique_ptr<llvm::MemoryBuffer> File = Directory.read(Hash);
  static_assert(SealBytes == sizeof(EntryHash) + sizeof(uint64_t));
  if (!File || File->getBufferSize() < SealBytes)
    return std::nullopt;
  const StringRef Bytes = File->getBuffer().drop_back(SealBytes);
  if (File->getBuffer().take_back(SealBytes) != makeSeal(Hash, Bytes))
    return std::nullopt;
  Directory.markUsed(Hash);
  return Bytes.str();
}

void Cache::store(const FieldList &Key, StringRef Bytes) const {
  if (!isEnabled())
    return;
  const EntryHash Hash = hashKey(Key);
  CacheDirectory(Root).store(Hash, Bytes.str() + makeSeal(Hash, Bytes),
                             MaxBytes);
}

} // namespace streamexecutor
