//===- DiskCache.cpp - Compiled code, kept between processes --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CUDACompiler/DiskCache.h"
#include "Support/Environment.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SHA256.h"
#include "llvm/Support/xxhash.h"

#include <fcntl.h>
#include <random>
#include <sys/stat.h>

using llvm::StringRef;
namespace fs = llvm::sys::fs;

namespace streamexecutor::cuda {

/// Part of every key, so that a new layout gets new names and old entries age
/// out.
constexpr llvm::StringLiteral EntryVersion = "streamexecutor cache entry 1";
/// LLVM prunes only the files that are named so.
constexpr llvm::StringLiteral EntryPrefix = "llvmcache-";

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

std::string stampFile(const std::string &Path) {
  fs::file_status Status;
  if (fs::status(Path, Status))
    return {};
  return encodeNumber(Status.getSize()) +
         encodeNumber(
             Status.getLastModificationTime().time_since_epoch().count());
}

std::string CacheEntry::encode(StringRef Name) const {
  FieldList Fields;
  Fields.add(Name)
      .add(Result.Code)
      .add(Result.Log)
      .addAll(Result.Symbols)
      .addAll(Files)
      .addAll(Stamps);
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
  for (auto *List : {&Entry.Result.Symbols, &Entry.Files, &Entry.Stamps})
    for (uint64_t Count = Data.getU64(Next); Count && Next; --Count)
      List->push_back(Read());
  if (llvm::errorToBool(Next.takeError()) || StoredName != Name ||
      Entry.Files.size() != Entry.Stamps.size())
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

static std::optional<CompiledCode> lookUp(const std::string &Path,
                                          StringRef Name) {
  // A mapping would fault if someone cut the file short.
  const auto File = llvm::MemoryBuffer::getFile(Path, /*IsText=*/false,
                                                /*RequiresNullTerminator=*/true,
                                                /*IsVolatile=*/true);
  std::optional<CacheEntry> Entry =
      File ? CacheEntry::decode((*File)->getBuffer(), Name) : std::nullopt;
  if (!Entry ||
      !llvm::equal(llvm::map_range(Entry->Files, stampFile), Entry->Stamps))
    return std::nullopt;
  // Pruning goes by the time of access, which few file systems keep up.
  utimensat(AT_FDCWD, Path.c_str(), nullptr, 0);
  Entry->Result.IsFromCache = true;
  return std::move(Entry->Result);
}

static void store(const std::string &Directory, const std::string &Path,
                  StringRef Bytes, uint64_t MaxBytes) {
  int Descriptor = -1;
  const std::string Draft =
      Path + '-' + llvm::utohexstr(std::random_device()());
  if (Bytes.size() > MaxBytes || fs::create_directories(Directory) ||
      fs::openFileForWrite(Draft, Descriptor, fs::CD_CreateNew))
    return;
  llvm::raw_fd_ostream File(Descriptor, /*shouldClose=*/true);
  File << Bytes;
  File.close();
  if (File.has_error() || fs::rename(Draft, Path))
    std::remove(Draft.c_str());
  File.clear_error();

  llvm::CachePruningPolicy Policy;
  Policy.Interval = Policy.Expiration = std::chrono::seconds(0);
  Policy.MaxSizePercentageOfAvailableSpace = 0;
  Policy.MaxSizeBytes = MaxBytes;
  llvm::pruneCache(Directory, Policy);
}

Expected<CompiledCode>
getOrMake(const CacheOptions &Options, const FieldList &Key,
          llvm::function_ref<std::vector<std::string>()> ListFiles,
          llvm::function_ref<Expected<CompiledCode>()> Make) {
  const std::string Directory = getDirectory(Options);
  if (Directory.empty())
    return Make();
  llvm::SHA256 Hash;
  Hash.update(EntryVersion);
  Hash.update(Key.getBytes());
  const std::string Name =
      EntryPrefix.str() + llvm::toHex(Hash.final(), /*LowerCase=*/true);
  const std::string Path = Directory + '/' + Name;
  if (std::optional<CompiledCode> Found = lookUp(Path, Name))
    return std::move(*Found);

  // Stamped first, a file that changes during the compilation spoils the entry.
  CacheEntry Entry;
  Entry.Files = ListFiles();
  llvm::append_range(Entry.Stamps, llvm::map_range(Entry.Files, stampFile));
  if (Error E = Make().moveInto(Entry.Result))
    return E;
  store(Directory, Path, Entry.encode(Name), Options.MaxBytes);
  return std::move(Entry.Result);
}

} // namespace streamexecutor::cuda
