//===- PlatformManager.h - Platforms by name ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PLATFORMMANAGER_H
#define STREAMEXECUTOR_PLATFORMMANAGER_H

#include "streamexecutor/Platform.h"

namespace streamexecutor {

/// Starts a platform, or says why it is unavailable.
using PlatformFactory =
    std::function<Expected<std::unique_ptr<PlatformDriver>>()>;

struct PlatformStatus {
  std::string Name;
  /// Null if the platform is unavailable.
  Platform *Instance = nullptr;
  std::string UnavailableReason;
};

class PlatformManager {
public:
  PlatformManager() = delete;

  /// Finds a platform by its name, in any letter case, and starts it on first
  /// use. If none is linked in, this loads `streamexecutor-NAME.so` from the
  /// first of getPluginDirectories() that has it.
  static Expected<Platform *>
  getPlatformByName(llvm::StringRef Name,
                    SourceLocation Where = SourceLocation::current()) {
    return cast(detail::ask<se_platform *>("getPlatformByName", Where,
                                           se_platform_get,
                                           detail::toCString(Name).c_str()));
  }

  /// Makes a linked-in platform known. \p Factory runs when the platform is
  /// first asked for, and again on each request for as long as it fails.
  static Error
  registerPlatform(llvm::StringRef Name, PlatformFactory Factory,
                   SourceLocation Where = SourceLocation::current()) {
    return detail::importError(
        detail::registerFactory(Name, std::move(Factory)), "registerPlatform",
        Where);
  }

  /// Loads the plugin at \p Path, and starts its platform, which is then known
  /// by its name too.
  static Expected<Platform *>
  loadPlugin(llvm::StringRef Path,
             SourceLocation Where = SourceLocation::current()) {
    return cast(detail::ask<se_platform *>("loadPlugin", Where,
                                           se_platform_load_plugin,
                                           detail::toCString(Path).c_str()));
  }

  /// The absolute directories in SE_PLUGIN_PATH, and then those named
  /// `streamexecutor` on the library search paths of the program and the
  /// runtime.
  static std::vector<std::string> getPluginDirectories() {
    std::vector<std::string> Directories;
    detail::ignore(
        se_platform_list_plugin_directories(detail::makeListSink(Directories)));
    return Directories;
  }

  /// Tries to start every platform, and lists them all by name.
  static std::vector<PlatformStatus> listPlatforms() {
    std::vector<std::string> Names;
    detail::ignore(se_platform_list_names(detail::makeListSink(Names)));
    std::vector<PlatformStatus> List;
    for (const std::string &Name : Names) {
      if (Expected<Platform *> Started = getPlatformByName(Name))
        List.push_back({Name, *Started, ""});
      else
        List.push_back(
            {Name, nullptr, consumeAndGetDetails(Started.takeError()).Cause});
    }
    return List;
  }

private:
  static Expected<Platform *> cast(Expected<se_platform *> Handle) {
    if (!Handle)
      return Handle.takeError();
    return reinterpret_cast<Platform *>(*Handle);
  }
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_PLATFORMMANAGER_H
