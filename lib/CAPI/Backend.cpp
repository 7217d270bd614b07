//===- Backend.cpp - Platforms of the program's own -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CAPI/Call.h"
#include "Core/Base/UserContext.h"
#include "Core/Registry/BuiltinPlatforms.h"
#include "Core/Registry/Devices.h"
#include "Core/Registry/Platforms.h"

using namespace streamexecutor;
using namespace streamexecutor::detail;

se_error *se_platform_register(const SE_Plugin *Table) {
  return Call(__func__).pointer(Table, "the table").perform([&]() -> Error {
    if (Error E = plugin::checkTable(Table, "the platform"))
      return E;
    if (!*Table->Name)
      return invalidArgument("a platform needs a name");
    return addPlatform(Table->Name, [Table] { return plugin::start(*Table); });
  });
}

se_error *se_platform_register_factory(const char *Name,
                                       se_error *(*Start)(void *, se_backend *,
                                                          size_t *),
                                       void (*Release)(void *), void *Context) {
  const auto Owned = std::make_shared<UserContext>(Context, Release);
  auto StartDriver = [Start,
                      Owned]() -> Expected<std::unique_ptr<PlatformDriver>> {
    se_backend Driver = {};
    size_t Count = 0;
    if (Error E = importError(Start(Owned->get(), &Driver, &Count)))
      return E;
    if (Error E =
            plugin::checkTable(Driver.table, "the driver", /*IsWhole=*/false))
      return E;
    return plugin::adoptDriver(Driver, Count);
  };
  return Call(__func__)
      .require(Name && *Name && Start, "a platform needs a name and a factory")
      .perform([&] { return addPlatform(Name, StartDriver); });
}

se_error *se_platform_get_builtin(const char *Name, const SE_Plugin **Out) {
  return Call(__func__)
      .pointer(Name, "the name")
      .result(Out)
      .run([&]() -> Error {
        for (const SE_Plugin *Table : getBuiltinPlatforms())
          if (llvm::StringRef(Name).equals_insensitive(Table->Name))
            *Out = Table;
        return *Out ? Error::success()
                    : invalidArgument("no platform named '{0}' is built in",
                                      llvm::StringRef(Name));
      });
}

se_error *se_device_wrap(se_backend Backend, se_device **Out) {
  return Call(__func__)
      .result(Out)
      .pointer(Backend.table, "the table")
      .run([&]() -> Error {
        if (Error E = plugin::checkTable(Backend.table, "the backend",
                                         /*IsWhole=*/false))
          return E;
        if (!Backend.self && !*Backend.table->Name)
          return invalidArgument("the backend is null");
        return give(Expected<Ref<DeviceImpl>>(findOrAddDevice(Backend)), Out);
      });
}

se_error *se_device_get_backend(se_device *Device, se_backend *Out) {
  return Call(__func__).handle(Device).result(Out).run([&]() -> Error {
    *Out = getOriginalBackend(unwrap(Device));
    return Error::success();
  });
}
