//===- PlatformManager.h - Platforms by name ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PLATFORMMANAGER_H
#define STREAMEXECUTOR_PLATFORMMANAGER_H

#include "streamexecutor/Platform.h"

namespace streamexecutor {

class PlatformDriver;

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
                    SourceLocation Where = SourceLocation::current());

  /// Makes a linked-in platform known. \p Factory runs when the platform is
  /// first asked for, and again on each request for as long as it fails.
  static Error
  registerPlatform(llvm::StringRef Name, PlatformFactory Factory,
                   SourceLocation Where = SourceLocation::current());

  /// Loads the plugin at \p Path, and starts its platform, which is then known
  /// by its name too.
  static Expected<Platform *>
  loadPlugin(llvm::StringRef Path,
             SourceLocation Where = SourceLocation::current());

  /// The absolute directories in SE_PLUGIN_PATH, and then those on the
  /// program's library search path that are named `streamexecutor`.
  static std::vector<std::string> getPluginDirectories();

  /// Tries to start every platform, and lists them all by name.
  static std::vector<PlatformStatus> listPlatforms();
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_PLATFORMMANAGER_H
