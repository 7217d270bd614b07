//===- Plugin.h - Shipping a platform written in C++ ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PLUGIN_H
#define STREAMEXECUTOR_PLUGIN_H

#include "streamexecutor/PlatformDevice.h"
#include "streamexecutor/PluginABI.h"

namespace streamexecutor::detail {

using DriverFactory = Expected<std::unique_ptr<PlatformDriver>> (*)();

/// Returns this library's one table. The first call's arguments hold.
const SE_Plugin *exportPlatform(const char *Name, DriverFactory Factory);

/// Registers a platform, unless its name is taken.
void linkPlatform(const char *Name, DriverFactory Factory);

} // namespace streamexecutor::detail

/// Defines a plugin's entry point. \p Factory is a function that returns an
/// Expected<std::unique_ptr<PlatformDriver>>.
#define SE_DEFINE_PLUGIN(Name, Factory)                                        \
  const SE_Plugin *SE_getPlugin() {                                            \
    return ::streamexecutor::detail::exportPlatform(Name, Factory);            \
  }

/// Registers a platform before any static object is constructed. In a static
/// library, link with `-u SE_link_<Id>`.
#define SE_LINK_PLATFORM(Id, Name, Factory)                                    \
  extern "C" __attribute__((constructor(101))) void SE_link_##Id() {           \
    ::streamexecutor::detail::linkPlatform(Name, Factory);                     \
  }

#endif // STREAMEXECUTOR_PLUGIN_H
