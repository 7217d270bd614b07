//===- Devices.cpp - The devices of the chosen platform -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Devices.h"
#include "Errors.h"
#include "Wrappers.h"

#include <cstdlib>
#include <map>
#include <mutex>
#include <string>
#include <unistd.h>

namespace streamexecutor::mgpu {
namespace {

class DeviceTable {
public:
  /// Never destroyed, since a program's destructors unload its modules.
  static DeviceTable &get() {
    static auto *Table = new DeviceTable;
    return *Table;
  }

  se_error *open(size_t Index, se_device *&Out) {
    std::lock_guard Lock(Mutex);
    if (const auto Found = Opened.find(Index); Found != Opened.end()) {
      Out = Found->second;
      return nullptr;
    }
    if (Opened.empty()) {
      const char *Setting = std::getenv("SE_PLATFORM");
      Platform = Setting ? Setting : "";
    }
    SE_TRY(se_device_open(Platform.empty() ? nullptr : Platform.c_str(), Index,
                          &Out));
    // A driver has registered its own handlers by now, so they run later.
    if (Opened.empty())
      std::atexit(finish);
    Opened.emplace(Index, Out);
    return nullptr;
  }

  std::map<size_t, se_device *> getOpened() {
    std::lock_guard Lock(Mutex);
    return Opened;
  }

private:
  /// Work that nobody waited for still prints, and its fault is still reported.
  static void finish() {
    if (getpid() == get().Process)
      run("exit", waitForAllDevices);
  }

  /// The child of a fork has no work of its own.
  const pid_t Process = getpid();
  std::mutex Mutex;
  /// Both guarded by Mutex.
  std::string Platform;
  std::map<size_t, se_device *> Opened;
};

/// Null until the thread first needs it.
thread_local se_device *DefaultDevice = nullptr;

} // namespace

se_error *getDefaultDevice(se_device *&Out) {
  if (!DefaultDevice)
    SE_TRY(DeviceTable::get().open(0, DefaultDevice));
  Out = DefaultDevice;
  return nullptr;
}

se_error *waitForAllDevices() {
  for (const auto &[Index, Device] : DeviceTable::get().getOpened())
    SE_TRY(se_device_wait(Device));
  return nullptr;
}

} // namespace streamexecutor::mgpu

using namespace streamexecutor::mgpu;

void mgpuSetDefaultDevice(int32_t Index) {
  run(__func__, [&]() -> se_error * {
    if (Index < 0)
      return makeError(SE_ERROR_INVALID_ARGUMENT, "there is no device %d",
                       Index);
    se_device *Device = nullptr;
    SE_TRY(DeviceTable::get().open(Index, Device));
    DefaultDevice = Device;
    return nullptr;
  });
}
