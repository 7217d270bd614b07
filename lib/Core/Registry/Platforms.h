//===- Platforms.h - Finding and starting platforms -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_REGISTRY_PLATFORMS_H
#define STREAMEXECUTOR_LIB_CORE_REGISTRY_PLATFORMS_H

#include "Core/Registry/PlatformImpl.h"
#include "Plugin/PluginLoader.h"
#include <set>

namespace streamexecutor::detail {

/// The name is in any letter case. The caller of each of these but the last may
/// call a driver.
Expected<PlatformImpl *> startPlatform(llvm::StringRef Name);

Expected<PlatformImpl *> startPluginAt(const std::string &Path);

/// The first of the preferred platforms that starts and has a device.
Expected<PlatformImpl *> startBestPlatform();

Error addPlatform(llvm::StringRef Name, plugin::DriverStarter Start);

/// The known platforms, and the plugins that could be loaded.
std::set<std::string> listPlatformNames();

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_REGISTRY_PLATFORMS_H
