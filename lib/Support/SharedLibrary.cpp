//===- SharedLibrary.cpp - A library opened at run time -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Support/SharedLibrary.h"
#include "Support/Errors.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/LineIterator.h"
#include "llvm/Support/MemoryBuffer.h"

#include <dlfcn.h>
#include <link.h>

namespace streamexecutor {

Expected<SharedLibrary> SharedLibrary::open(const std::string &Name) {
  if (void *Handle = dlopen(Name.c_str(), RTLD_NOW | RTLD_LOCAL))
    return SharedLibrary(Name, Handle);
  return formatError(ErrorKind::DriverUnavailable, "cannot load {0}: {1}", Name,
                     llvm::StringRef(dlerror()));
}

static std::vector<std::string> getSearchPathOf(void *Object) {
  Dl_serinfo Size;
  if (!Object || dlinfo(Object, RTLD_DI_SERINFOSIZE, &Size) != 0)
    return {};
  std::vector<Dl_serinfo> Storage(Size.dls_size / sizeof(Size) + 1, Size);
  if (dlinfo(Object, RTLD_DI_SERINFO, Storage.data()) != 0)
    return {};
  std::vector<std::string> Path;
  for (const Dl_serpath &Entry :
       llvm::ArrayRef<Dl_serpath>(Storage[0].dls_serpath, Size.dls_cnt))
    Path.emplace_back(Entry.dls_name);
  return Path;
}

std::vector<std::string> SharedLibrary::getSearchPath() {
  static const char Here = 0;
  Dl_info Symbol;
  void *Library = nullptr;
  dladdr1(&Here, &Symbol, &Library, RTLD_DL_LINKMAP);
  std::vector<std::string> Path = getSearchPathOf(dlopen(nullptr, RTLD_LAZY));
  for (std::string &Directory : getSearchPathOf(Library))
    if (!llvm::is_contained(Path, Directory))
      Path.push_back(std::move(Directory));
  return Path;
}

std::vector<std::string> SharedLibrary::listLoaded() {
  std::vector<std::string> Paths;
  dl_iterate_phdr(
      [](dl_phdr_info *Object, size_t, void *List) {
        if (Object->dlpi_name && *Object->dlpi_name)
          static_cast<std::vector<std::string> *>(List)->emplace_back(
              Object->dlpi_name);
        return 0;
      },
      &Paths);
  return Paths;
}

std::string SharedLibrary::getMappedFile() const {
  const link_map *Object = nullptr;
  const auto Maps = llvm::MemoryBuffer::getFileAsStream("/proc/self/maps");
  if (!Maps || dlinfo(Handle, RTLD_DI_LINKMAP, &Object) != 0)
    return {};
  const auto Address = reinterpret_cast<uintptr_t>(Object->l_ld);
  for (llvm::line_iterator Each(**Maps); !Each.is_at_end(); ++Each) {
    llvm::StringRef Line = *Each;
    uintptr_t Start = 0, End = 0;
    if (!Line.consumeInteger(16, Start) && Line.consume_front("-") &&
        !Line.consumeInteger(16, End) && Start <= Address && Address < End)
      return Line.consume_back(" (deleted)")
                 ? ""
                 : Line.substr(Line.find('/')).str();
  }
  return {};
}

void *SharedLibrary::findAddress(const char *Symbol) const {
  return dlsym(Handle, Symbol);
}

Error SharedLibrary::reportMissing(const char *Symbol) const {
  return formatError(ErrorKind::DriverUnavailable, "{0} does not export {1}",
                     Name, Symbol);
}

} // namespace streamexecutor
