//===- DiskCache.cpp - Compiled code, kept between processes --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CUDACompiler/DiskCache.h"
#include "CUDACompiler/CacheDirectory.h"
#include "Support/Environment.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SHA256.h"
#include "llvm/Support/xxhash.h"

using llvm::StringRef;

namespace streamexecutor::cuda {

/// Part of every key, so that a new layout gets new names and old entries age
/// out.
constexpr llvm::StringLiteral EntryVersion = "streamexecutor cache entry 2";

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

std::string CacheEntry::encode(StringRef Name) const {
  FieldList Fields;
  Fields.add(Name).add(Result.Code).add(Result.Log).addAll(Result.Symbols);
  for (const auto &[Path, Stamp] : Files)
    Fields.add(Path).add(Stamp);
  return Fields.getBytes().str() +
         encodeNumber(llvm::xxHash64(Fields.getBytes()));
}

std::optional<CacheEntry> CacheEntry::decode(StringRef Bytes, StringRef Name) {
  const StringRef Fields =
      Bytes.drop_back(std::min(Bytes.size(), sizeof(uint64_t)));
  if (Bytes.substr(Fields.size()) != encodeNumber(llvm::xxHash64(Fields)))
    return std::nullopt;

  llvm::DataExtractor Data(Fields, /*IsLittleEndian=*/true, sizeof(void *));
  llvm::DataExtractor::Cursor Next(0);
  auto Read = [&] { return Data.getBytes(Next, Data.getU64(Next)).str(); };
  CacheEntry Entry;
  const std::string StoredName = Read();
  Entry.Result.Code = Read();
  Entry.Result.Log = Read();
  for (uint64_t Count = Data.getU64(Next); Count && Next; --Count)
    Entry.Result.Symbols.push_back(Read());
  while (Next && !Data.eof(Next)) {
    std::string Path = Read();
    Entry.Files.emplace_hint(Entry.Files.end(), std::move(Path), Read());
  }
  if (llvm::errorToBool(Next.takeError()) || StoredName != Name)
    return std::nullopt;
  return Entry;
}

/// Empty if there is to be no cache.
static std::string getDirectory(const CacheOptions &Options) {
  if (!Options.IsEnabled || !Options.MaxBytes)
    return {};
  if (!Options.Directory.empty())
    return Options.Directory;
  if (const StringRef Setting = getSetting("SE_CACHE_DIR"); !Setting.empty())
    return Setting.str();
  llvm::SmallString<128> Path;
  return llvm::sys::path::cache_directory(Path)
             ? (Path + "/streamexecutor").str()
             : "";
}

static std::optional<CompiledCode> lookUp(const CacheDirectory &Directory,
                                          const EntryHash &Hash) {
  const std::unique_ptr<llvm::MemoryBuffer> File = Directory.read(Hash);
  if (!File)
    return std::nullopt;
  std::optional<CacheEntry> Entry =
      CacheEntry::decode(File->getBuffer(), CacheDirectory::getFileName(Hash));
  if (!Entry)
    return std::nullopt;
  for (const auto &[Path, Stamp] : Entry->Files)
    if (stampFile(Path) != Stamp)
      return std::nullopt;
  Directory.markUsed(Hash);
  Entry->Result.IsFromCache = true;
  return std::move(Entry->Result);
}

Expected<CompiledCode> getOrMake(const CacheOptions &Options,
                                 const FieldList &Key, ResultMaker Make) {
  std::string Root = getDirectory(Options);
  if (Root.empty())
    return Make(nullptr);
  const CacheDirectory Directory(std::move(Root));
  llvm::SHA256 Hasher;
  Hasher.update(EntryVersion);
  Hasher.update(Key.getBytes());
  EntryHash Hash = {};
  llvm::copy(Hasher.final(), Hash.begin());
  if (std::optional<CompiledCode> Found = lookUp(Directory, Hash))
    return std::move(*Found);

  std::optional<FileStamps> Files;
  Expected<CompiledCode> Made = Make(&Files);
  if (!Made || !Files)
    return Made;
  CacheEntry Entry = {std::move(*Made), std::move(*Files)};
  Directory.store(Hash, Entry.encode(CacheDirectory::getFileName(Hash)),
                  Options.MaxBytes);
  return std::move(Entry.Result);
}

} // namespace streamexecutor::cuda
