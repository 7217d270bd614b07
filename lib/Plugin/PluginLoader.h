//===- PluginLoader.h - Opening a plugin ------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLUGIN_PLUGINLOADER_H
#define STREAMEXECUTOR_LIB_PLUGIN_PLUGINLOADER_H

#include "streamexecutor/PlatformManager.h"

namespace streamexecutor::plugin {

struct LoadedPlugin {
  /// In lower case.
  std::string Name;
  /// The same each time that one library is loaded.
  const void *Identity;
  PlatformFactory Factory;
};

/// Loads the library and checks its table, but does not start its platform. A
/// failure is "driver unavailable", and names the path.
Expected<LoadedPlugin> load(const std::string &Path);

} // namespace streamexecutor::plugin

#endif // STREAMEXECUTOR_LIB_PLUGIN_PLUGINLOADER_H
