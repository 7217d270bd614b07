//===- PluginFiles.cpp - Where plugins are found --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Plugin/PluginFiles.h"
#include "Support/Environment.h"
#include "Support/SharedLibrary.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using llvm::StringRef;

namespace streamexecutor::plugin {

constexpr llvm::StringLiteral FilePrefix = "streamexecutor-";
constexpr llvm::StringLiteral FileSuffix = ".so";

std::vector<std::string> getDirectories() {
  std::vector<std::string> Directories;
  auto Add = [&](StringRef Directory) {
    if (llvm::sys::path::is_absolute(Directory) &&
        !llvm::is_contained(Directories, Directory))
      Directories.push_back(Directory.str());
  };
  llvm::SmallVector<StringRef> Listed;
  getSetting("SE_PLUGIN_PATH").split(Listed, ':');
  llvm::for_each(Listed, Add);
  // The runtime's search path names the directory beside it, so no path is
  // built in here, and an installation can be moved.
  for (const std::string &Directory : SharedLibrary::getSearchPath())
    if (llvm::sys::path::filename(Directory) == "streamexecutor")
      Add(Directory);
  return Directories;
}

std::string getFileName(StringRef PlatformName) {
  return (FilePrefix + PlatformName + FileSuffix).str();
}

std::optional<std::string> findFile(StringRef PlatformName) {
  // A name is never a path.
  if (PlatformName.contains('/') || PlatformName.contains('\0'))
    return std::nullopt;
  for (const std::string &Directory : getDirectories())
    if (std::string Path = Directory + '/' + getFileName(PlatformName);
        llvm::sys::fs::exists(Path))
      return Path;
  return std::nullopt;
}

std::set<std::string> listNames() {
  std::set<std::string> Names;
  for (const std::string &Directory : getDirectories()) {
    std::error_code Failure;
    for (llvm::sys::fs::directory_iterator File(Directory, Failure), End;
         !Failure && File != End; File.increment(Failure))
      if (StringRef Name = llvm::sys::path::filename(File->path());
          Name.consume_front(FilePrefix) && Name.consume_back(FileSuffix))
        Names.insert(Name.lower());
  }
  return Names;
}

} // namespace streamexecutor::plugin
