//===- PluginDevice.h - A plugin's table as a PlatformDriver ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLUGIN_PLUGINDEVICE_H
#define STREAMEXECUTOR_LIB_PLUGIN_PLUGINDEVICE_H

#include "streamexecutor/PlatformDevice.h"
#include "streamexecutor/PluginABI.h"

namespace streamexecutor::plugin {

/// \p Table is of this runtime's size, and has every required function.
Expected<std::unique_ptr<PlatformDriver>> startDriver(const SE_Plugin &Table);

} // namespace streamexecutor::plugin

#endif // STREAMEXECUTOR_LIB_PLUGIN_PLUGINDEVICE_H
