//===- Backend.h - C++ platforms, to and from the C API -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_DETAIL_BACKEND_H
#define STREAMEXECUTOR_DETAIL_BACKEND_H

#include "streamexecutor-c/Backend.h"
#include "streamexecutor/detail/Counted.h"
#include "streamexecutor/detail/Kept.h"
#include "streamexecutor/detail/PluginAdapter.h"
#include "streamexecutor/detail/PluginDevice.h"

namespace streamexecutor::detail {

/// Describes \p Device to the C API. A forwarder that viewDevice() made is
/// replaced by the backend that it forwards to.
inline se_backend exportDevice(PlatformDevice *Device) {
  if (const PluginObject *Viewed =
          Device ? PluginDevice::getPluginObject(*Device) : nullptr;
      Viewed && !Viewed->ownsPluginSelf())
    return {Viewed->getOriginalTable(), Viewed->getPluginSelf()};
  return {adapter::getTable(), Device};
}

/// The device itself if this library made it, and otherwise one that forwards
/// to it.
inline PlatformDevice &viewDevice(se_backend Backend) {
  if (adapter::isOwn(*Backend.table))
    return adapter::device(Backend.self);
  // Another device may have come to lie at the same address.
  const SE_DeviceProperties Properties =
      readProperties(*Backend.table, Backend.self);
  return keep<PluginDevice>(
      [&](const PluginDevice &Known) {
        const PluginObject &Viewed = *PluginDevice::getPluginObject(Known);
        return Viewed.getOriginalTable() == Backend.table &&
               Viewed.getPluginSelf() == Backend.self &&
               // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison)
               std::memcmp(&Known.getProperties(), &Properties,
                           sizeof(Properties)) == 0;
      },
      *Backend.table, Backend.self, /*IsOwner=*/false);
}

/// Hands a driver over to the runtime. A PluginDriver is unwrapped, so that the
/// runtime calls its plugin directly.
inline se_error *exportDriver(Expected<std::unique_ptr<PlatformDriver>> Driver,
                              se_backend *Out, size_t *Count) {
  if (!Driver)
    return exportError(Driver.takeError());
  *Count = (*Driver)->getDeviceCount();
  if (PluginObject *Inner = PluginDriver::getPluginObject(**Driver)) {
    *Out = {Inner->getOriginalTable(), Inner->getPluginSelf()};
    Inner->disownPluginSelf();
  } else {
    *Out = {adapter::getTable(), Driver->release()};
  }
  return nullptr;
}

/// \p Factory is a function, or a pointer to one, that may be null.
template <typename F>
se_error *registerFactory(llvm::StringRef Name, F Factory) {
  auto *Start = +[](void *Context, se_backend *Out, size_t *Count) {
    return exportDriver((*static_cast<F *>(Context))(), Out, Count);
  };
  if (!Factory)
    Start = nullptr;
  return se_platform_register_factory(toCString(Name).c_str(), Start,
                                      deleteContext<F>,
                                      new F(std::move(Factory)));
}

/// Starts another driver of a platform that is built into the runtime.
inline Expected<std::unique_ptr<PlatformDriver>>
startBuiltin(const char *Name) {
  Expected<const SE_Plugin *> Table =
      ask<const SE_Plugin *>("", {}, se_platform_get_builtin, Name);
  return Table ? startDriver(**Table) : Table.takeError();
}

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_DETAIL_BACKEND_H
