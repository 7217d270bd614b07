//===- Devices.cpp - One DeviceImpl for each PlatformDevice ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Registry/Devices.h"
#include "Core/Observers/TraceFile.h"
#include "Core/Queue/Queue.h"
#include "Support/Access.h"

namespace streamexecutor::detail {
namespace {

struct DeviceTable {
  LeafMutex Mutex;
  /// Guarded by Mutex.
  llvm::DenseMap<PlatformDevice *, DeviceImpl *> Devices;

  /// Never destroyed, since static objects may release a device at exit.
  static DeviceTable &get() {
    static auto *Table = new DeviceTable;
    return *Table;
  }
};

/// Takes itself out of the table.
class ListedDevice final : public DeviceImpl {
public:
  using DeviceImpl::DeviceImpl;

  ~ListedDevice() override {
    PlatformDevice *Key = &getBackend();
    DeviceTable &Table = DeviceTable::get();
    std::lock_guard Lock(Table.Mutex);
    if (Table.Devices.lookup(Key) == this)
      Table.Devices.erase(Key);
  }
};

/// Lists \p Made and returns it, unless its backend has a live device already.
Ref<DeviceImpl> listDevice(const Ref<DeviceImpl> &Made) {
  watchForFork();
  if (isForkedChild())
    return Made;
  PlatformDevice *Key = &Made->getBackend();
  DeviceTable &Table = DeviceTable::get();
  std::lock_guard Lock(Table.Mutex);
  DeviceImpl *&Entry = Table.Devices[Key];
  if (Entry && Entry->tryRetain())
    return Ref<DeviceImpl>::adopt(Entry);
  return Entry = Made.get();
}

} // namespace

Ref<DeviceImpl> findOrAddDevice(PlatformDevice &Backend) {
  return listDevice(new ListedDevice(Backend));
}

Ref<DeviceImpl> addDevice(std::unique_ptr<PlatformDevice> Backend,
                          llvm::StringRef PlatformName, uint64_t ContextId) {
  PlatformDevice *Key = Backend.get();
  Ref<DeviceImpl> Made =
      new ListedDevice(std::move(Backend), PlatformName, ContextId);
  DeviceTable &Table = DeviceTable::get();
  std::lock_guard Lock(Table.Mutex);
  Table.Devices[Key] = Made.get();
  return Made;
}

Ref<DeviceImpl> findDevice(llvm::StringRef PlatformName,
                           const SE_Place &Place) {
  DeviceTable &Table = DeviceTable::get();
  std::lock_guard Lock(Table.Mutex);
  for (const auto &[Key, Known] : Table.Devices)
    if (Known->getContextId() == Place.ContextId &&
        Known->getProperties().Ordinal == Place.Ordinal &&
        Known->getPlatformName() == PlatformName && Known->tryRetain())
      return Ref<DeviceImpl>::adopt(Known);
  return nullptr;
}

Expected<Stream> makeStream(DeviceImpl &Device, Expected<Handle> Made,
                            bool IsBorrowed) {
  if (Error E = Made ? startTraceFromEnvironment() : Made.takeError())
    return E;
  Device.get<Collector>().collect();
  return Access::wrap<Stream>(
      Ref<StreamImpl>(new Queue(Device, std::move(*Made), IsBorrowed)));
}

} // namespace streamexecutor::detail
