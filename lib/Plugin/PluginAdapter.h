//===- PluginAdapter.h - A PlatformDevice behind the C interface ----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLUGIN_PLUGINADAPTER_H
#define STREAMEXECUTOR_LIB_PLUGIN_PLUGINADAPTER_H

#include "streamexecutor/Plugin.h"

namespace streamexecutor::detail {

SE_Error *exportFailure(Error E);

/// Returns null for success.
inline SE_Error *exportError(Error E) {
  return LLVM_UNLIKELY(!!E) ? exportFailure(std::move(E)) : nullptr;
}

/// The table's Launch, for a platform whose devices are all a DeviceT.
template <typename DeviceT>
SE_Error *launchOn(void *Device, void *Stream, const SE_Launch *Launch) {
  auto *Typed = static_cast<DeviceT *>(static_cast<PlatformDevice *>(Device));
  return exportError(Typed->launch(Stream, *Launch));
}

/// Like exportPlatform(), for a platform whose devices are all of one final
/// class. Its launches then make no virtual call.
template <typename DeviceT>
const SE_Plugin *exportPlatformOf(const char *Name, DriverFactory Factory) {
  static const SE_Plugin Table = [&] {
    SE_Plugin Direct = *exportPlatform(Name, Factory);
    Direct.Launch = launchOn<DeviceT>;
    return Direct;
  }();
  return &Table;
}

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_PLUGIN_PLUGINADAPTER_H
