//===- DiskCache.cpp - Compiled code, kept between processes --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CUDACompiler/DiskCache.h"
#include "llvm/Support/DataExtractor.h"

using llvm::StringRef;

namespace streamexecutor::cuda {

std::string CacheEntry::encode() const {
  FieldList Fields;
  Fields.add(Result.Code).add(Result.Log).addAll(Result.Symbols);
  for (const auto &[Path, Stamp] : Files)
    Fields.add(Path).add(Stamp);
  return Fields.getBytes().str();
}

std::optional<CacheEntry> CacheEntry::decode(StringRef Fields) {
  llvm::DataExtractor Data(Fields, /*IsLittleEndian=*/true, sizeof(void *));
  llvm::DataExtractor::Cursor Next(0);
  auto Read = [&] { return Data.getBytes(Next, Data.getU64(Next)).str(); };
  CacheEntry Entry;
  Entry.Result.Code = Read();
  Entry.Result.Log = Read();
  for (uint64_t Count = Data.getU64(Next); Count && Next; --Count)
    Entry.Result.Symbols.push_back(Read());
  while (Next && !Data.eof(Next)) {
    std::string Path = Read();
    Entry.Files.emplace_hint(Entry.Files.end(), std::move(Path), Read());
  }
  if (llvm::errorToBool(Next.takeError()))
    return std::nullopt;
  return Entry;
}

static std::optional<CompiledCode> lookUp(const Cache &Disk,
                                          const FieldList &Key) {
  const std::optional<std::string> Bytes = Disk.find(Key);
  std::optional<CacheEntry> Entry =
      Bytes ? CacheEntry::decode(*Bytes) : std::nullopt;
  if (!Entry)
    return std::nullopt;
  for (const auto &[Path, Stamp] : Entry->Files)
    if (stampFile(Path) != Stamp)
      return std::nullopt;
  Entry->Result.IsFromCache = true;
  return std::move(Entry->Result);
}

Expected<CompiledCode> getOrMake(const CacheOptions &Options,
                                 const FieldList &Key, ResultMaker Make) {
  const Cache Disk(Options.Directory, Options.IsEnabled ? Options.MaxBytes : 0);
  if (!Disk.isEnabled())
    return Make(nullptr);
  if (std::optional<CompiledCode> Found = lookUp(Disk, Key))
    return std::move(*Found);

  std::optional<FileStamps> Files;
  Expected<CompiledCode> Made = Make(&Files);
  if (!Made || !Files)
    return Made;
  CacheEntry Entry = {std::move(*Made), std::move(*Files)};
  Disk.store(Key, Entry.encode());
  return std::move(Entry.Result);
}

} // namespace streamexecutor::cuda
