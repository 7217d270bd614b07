//===- Device.cpp - Platforms and devices ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CAPI/Call.h"
#include "Core/Command/Observer.h"
#include "Core/Registry/Platforms.h"
#include "Plugin/PluginFiles.h"

using namespace streamexecutor;
using namespace streamexecutor::detail;

se_error *se_device_open(const char *Platform, size_t Index, se_device **Out) {
  return Call(__func__).result(Out).perform([&] {
    Expected<PlatformImpl *> Found =
        Platform ? startPlatform(Platform) : startBestPlatform();
    return Found ? give((*Found)->openDevice(Index), Out) : Found.takeError();
  });
}

se_error *se_device_get_properties(se_device *Device,
                                   const SE_DeviceProperties **Out) {
  return Call(__func__).handle(Device).result(Out).run([&]() -> Error {
    *Out = &unwrap(Device).getProperties();
    return Error::success();
  });
}

se_error *se_device_get_platform_name(se_device *Device, const char **Out) {
  return Call(__func__).handle(Device).result(Out).run([&]() -> Error {
    *Out = keepText(unwrap(Device).getPlatformName().str().c_str());
    return Error::success();
  });
}

se_error *se_device_get_free_memory(se_device *Device, uint64_t *Out) {
  return Call(__func__).handle(Device).result(Out).perform([&] {
    unwrap(Device).get<Collector>().collectAll();
    return unwrap(Device).getBackend().getFreeMemory().moveInto(*Out);
  });
}

static se_error *waitForDevice(Call C, se_device *Device, const Deadline &Limit,
                               bool *IsDone) {
  return C.handle(Device).result(IsDone).wait([&]() -> Error {
    const Ref<DeviceImpl> Kept(&unwrap(Device));
    HostWait Wait;
    Wait.cover(*Kept);
    StampList Pending;
    for (const Ref<Timeline> &On : Timeline::listRunning(*Kept))
      Pending.push_back({On, On->now()});
    Expected<bool> Done = waitForAll(Pending, Limit);
    if (Done && !*Done)
      return Error::success();
    Error Failure = Wait.finish(Done ? Kept->getFault() : Done.takeError());
    for (const Stamp &Waited : Pending)
      Observer::noteWaitToAll(*Waited.On);
    Kept->get<Collector>().collectAll();
    if (!Failure)
      Failure = Kept->getFault();
    *IsDone = !Failure;
    return Failure;
  });
}

se_error *se_device_wait(se_device *Device) {
  bool IsDone = false;
  return waitForDevice(Call(__func__), Device, {}, &IsDone);
}

se_error *se_device_wait_for(se_device *Device, uint64_t Nanoseconds,
                             bool *IsDone) {
  return waitForDevice(Call(__func__), Device, Deadline(Nanoseconds), IsDone);
}

se_error *se_device_abandon(se_device *Device, const char *Reason) {
  return Call(__func__).handle(Device).run([&]() -> Error {
    if (isForkedChild())
      return reportNoDriver();
    const llvm::StringRef Text = Reason ? Reason : "";
    return unwrap(Device).abandon(Twine("the device's work was abandoned") +
                                  (Text.empty() ? "" : ": ") + Text);
  });
}

static Error givePlatform(Expected<PlatformImpl *> Started, se_platform **Out) {
  if (Started)
    *Out = reinterpret_cast<se_platform *>(static_cast<Object *>(*Started));
  return Started.takeError();
}

se_error *se_platform_get(const char *Name, se_platform **Out) {
  return Call(__func__).pointer(Name, "the name").result(Out).perform([&] {
    return givePlatform(startPlatform(Name), Out);
  });
}

se_error *se_platform_load_plugin(const char *Path, se_platform **Out) {
  return Call(__func__).pointer(Path, "the path").result(Out).perform([&] {
    return givePlatform(startPluginAt(Path), Out);
  });
}

se_error *se_platform_get_name(se_platform *Platform, const char **Out) {
  return Call(__func__).handle(Platform).result(Out).run([&]() -> Error {
    *Out = unwrap(Platform).getName().c_str();
    return Error::success();
  });
}

se_error *se_platform_get_device_count(se_platform *Platform, size_t *Out) {
  return Call(__func__).handle(Platform).result(Out).run([&]() -> Error {
    *Out = unwrap(Platform).getDeviceCount();
    return Error::success();
  });
}

se_error *se_platform_open_device(se_platform *Platform, size_t Index,
                                  se_device **Out) {
  return Call(__func__).handle(Platform).result(Out).perform(
      [&] { return give(unwrap(Platform).openDevice(Index), Out); });
}

template <typename F>
static se_error *listTexts(const char *Name, se_sink To, F MakeList) {
  return Call(Name).pointer(To.write, "the sink").run([&]() -> Error {
    for (const std::string &Each : MakeList())
      write(To, Each);
    return Error::success();
  });
}

se_error *se_platform_list_names(se_sink Names) {
  return listTexts(__func__, Names, listPlatformNames);
}

se_error *se_platform_list_plugin_directories(se_sink Directories) {
  return listTexts(__func__, Directories, plugin::getDirectories);
}
