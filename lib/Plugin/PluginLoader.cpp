//===- PluginLoader.cpp - Opening a plugin --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Plugin/PluginLoader.h"
#include "Support/Errors.h"
#include "Support/SharedLibrary.h"
#include "streamexecutor/detail/PluginAdapter.h"
#include "streamexecutor/detail/PluginDevice.h"
#include "llvm/Support/FileSystem.h"
#include <cstring>
#include <link.h>
#include <vector>

namespace streamexecutor::plugin {

template <typename... Ts>
static Error reject(const char *Format, const Ts &...Values) {
  return formatError(ErrorKind::DriverUnavailable, Format, Values...);
}

/// This must not map the file. The system's loader would reuse the address
/// unseen by ThreadSanitizer, which would then report a race with the mapping.
static Error checkSegments(llvm::sys::fs::file_t File, uint64_t Size) {
  // Whatever would come from past the file's end stays zero.
  auto Read = [&](uint64_t Offset, void *Into, size_t Bytes) {
    return llvm::sys::fs::readNativeFileSlice(
               File, {static_cast<char *>(Into), Bytes}, std::min(Offset, Size))
        .takeError();
  };
  ElfW(Ehdr) Header = {};
  if (Error E = Read(0, &Header, sizeof(Header)))
    return E;
  if (std::memcmp(Header.e_ident, ELFMAG, SELFMAG) != 0 ||
      Header.e_phentsize != sizeof(ElfW(Phdr)))
    return Error::success();
  std::vector<ElfW(Phdr)> Segments(Header.e_phnum);
  if (Error E = Read(Header.e_phoff, Segments.data(),
                     Segments.size() * sizeof(ElfW(Phdr))))
    return E;
  for (const auto &Segment : Segments)
    if (Size - std::min<uint64_t>(Size, Segment.p_offset) < Segment.p_filesz)
      return llvm::createStringError(llvm::inconvertibleErrorCode(),
                                     "it is truncated at " + Twine(Size) +
                                         " bytes");
  return Error::success();
}

/// The system's loader maps a library that was cut short, and the process then
/// dies on the first page that is missing. Other flaws are left for it to name.
static Error checkIsWhole(const std::string &Path) {
  uint64_t Size = 0;
  if (const std::error_code Failure = llvm::sys::fs::file_size(Path, Size))
    return llvm::errorCodeToError(Failure);
  Expected<llvm::sys::fs::file_t> File =
      llvm::sys::fs::openNativeFileForRead(Path);
  if (!File)
    return File.takeError();
  Error Result = checkSegments(*File, Size);
  llvm::sys::fs::closeFile(*File);
  return Result;
}

Error checkTable(const SE_Plugin *Theirs, const std::string &What,
                 bool IsWhole) {
  if (!Theirs)
    return reject("{0} has no table of functions", What);
  if (Theirs->VersionMajor != SE_ABI_MAJOR)
    return reject("{0} is a plugin for ABI {1}.{2}, but this runtime has ABI "
                  "{3}.{4}",
                  What, Theirs->VersionMajor, Theirs->VersionMinor,
                  SE_ABI_MAJOR, SE_ABI_MINOR);
  SE_Plugin Table = detail::completeStruct(*Theirs);

  for (size_t Offset = offsetof(SE_Plugin, Name);
       Offset < offsetof(SE_Plugin, RegisterHostMemory);
       Offset += sizeof(void *)) {
    void *Entry = nullptr;
    std::memcpy(&Entry, reinterpret_cast<char *>(&Table) + Offset,
                sizeof(Entry));
    if (!Entry && (IsWhole || Offset != offsetof(SE_Plugin, Initialize)))
      return reject("{0} lacks the required entry at offset {1} of SE_Plugin",
                    What, Offset);
  }
  return Error::success();
}

std::unique_ptr<PlatformDriver> adoptDriver(se_backend Driver,
                                            size_t DeviceCount) {
  if (detail::adapter::isOwn(*Driver.table))
    return std::unique_ptr<PlatformDriver>(
        &detail::adapter::driver(Driver.self));
  return std::make_unique<detail::PluginDriver>(*Driver.table, Driver.self,
                                                DeviceCount);
}

Expected<std::unique_ptr<PlatformDriver>> start(const SE_Plugin &Table) {
  void *Driver = nullptr;
  size_t Count = 0;
  if (SE_Error *Failure = Table.Initialize(&Driver, &Count))
    return detail::importPluginError(Table, Failure);
  return adoptDriver({&Table, Driver}, Count);
}

Expected<LoadedPlugin> load(const std::string &Path) {
  // The system would search its own directories for a name with no slash.
  llvm::SmallString<256> Absolute(Path);
  if (const std::error_code Failure = llvm::sys::fs::make_absolute(Absolute))
    return reject("cannot load {0}: {1}", Path, Failure.message());
  if (Error E = checkIsWhole(Path))
    return reject("cannot load {0}: {1}", Path, llvm::toString(std::move(E)));
  Expected<SharedLibrary> Library = SharedLibrary::open(Absolute.c_str());
  if (!Library)
    return Library.takeError();
  decltype(SE_getPlugin) *GetPlugin = nullptr;
  if (Error E = Library->bind(GetPlugin, "SE_getPlugin"))
    return E;

  const SE_Plugin *Table = GetPlugin();
  if (Error E = checkTable(Table, Path))
    return E;
  return LoadedPlugin{llvm::StringRef(Table->Name).lower(), Table};
}

} // namespace streamexecutor::plugin
