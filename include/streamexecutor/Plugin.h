//===- Plugin.h - Shipping a platform written in C++ ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PLUGIN_H
#define STREAMEXECUTOR_PLUGIN_H

#include "streamexecutor/PlatformDevice.h"
#include "streamexecutor/PluginABI.h"
#include "streamexecutor/detail/Backend.h"

namespace streamexecutor::detail {

using DriverFactory = Expected<std::unique_ptr<PlatformDriver>> (*)();

/// Registers a platform, unless its name is taken.
inline void linkPlatform(const char *Name, DriverFactory Factory) {
  ignore(registerFactory(Name, Factory));
}

} // namespace streamexecutor::detail

/// The body of a function that returns a platform's table. The platform's
/// devices are all a DeviceT.
#define SE_DETAIL_RETURN_TABLE(Name, Factory, DeviceT)                         \
  namespace se_adapter = ::streamexecutor::detail::adapter;                    \
  static const SE_Plugin Table =                                               \
      se_adapter::makeTable<DeviceT>(Name, [](void **Driver, size_t *Count) {  \
        return se_adapter::initialize((Factory)(), Driver, Count);             \
      });                                                                      \
  return &Table

/// Defines a plugin's entry point. \p Factory is a function that returns an
/// Expected<std::unique_ptr<PlatformDriver>>.
#define SE_DEFINE_PLUGIN(Name, Factory)                                        \
  const SE_Plugin *SE_getPlugin() {                                            \
    SE_DETAIL_RETURN_TABLE(Name, Factory, ::streamexecutor::PlatformDevice);   \
  }

/// Registers a platform before any static object is constructed. In a static
/// library, link with `-u SE_link_<Id>`.
#define SE_LINK_PLATFORM(Id, Name, Factory)                                    \
  extern "C" __attribute__((constructor(101))) void SE_link_##Id() {           \
    ::streamexecutor::detail::linkPlatform(Name, Factory);                     \
  }

#endif // STREAMEXECUTOR_PLUGIN_H
