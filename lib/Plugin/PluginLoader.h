//===- PluginLoader.h - Opening a plugin ------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLUGIN_PLUGINLOADER_H
#define STREAMEXECUTOR_LIB_PLUGIN_PLUGINLOADER_H

#include "streamexecutor-c/Backend.h"
#include "streamexecutor/PlatformDevice.h"
#include <functional>

namespace streamexecutor::plugin {

/// Starts a platform, or says why it is unavailable.
using DriverStarter =
    std::function<Expected<std::unique_ptr<PlatformDriver>>()>;

/// Fails unless the runtime can call the devices of \p Table, which errors call
/// \p What. With \p IsWhole, it must be able to start their driver too.
Error checkTable(const SE_Plugin *Table, const std::string &What,
                 bool IsWhole = true);

/// Takes over a driver. If it is the runtime's own, its calls skip the table.
std::unique_ptr<PlatformDriver> adoptDriver(se_backend Driver,
                                            size_t DeviceCount);

/// Starts the platform of a table that has been checked.
Expected<std::unique_ptr<PlatformDriver>> start(const SE_Plugin &Table);

struct LoadedPlugin {
  /// In lower case.
  std::string Name;
  /// The same each time that one library is loaded.
  const SE_Plugin *Table;
};

/// Loads the library and checks its table, but does not start its platform. A
/// failure is "driver unavailable", and names the path.
Expected<LoadedPlugin> load(const std::string &Path);

} // namespace streamexecutor::plugin

#endif // STREAMEXECUTOR_LIB_PLUGIN_PLUGINLOADER_H
