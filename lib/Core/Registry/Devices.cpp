//===- Devices.cpp - One DeviceImpl for each PlatformDevice ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Registry/Devices.h"
#include "Core/Checker/Checker.h"
#include "Core/Observers/TraceFile.h"
#include "Core/Queue/Queue.h"
#include "streamexecutor/detail/PluginAdapter.h"
#include "streamexecutor/detail/PluginDevice.h"

namespace streamexecutor::detail {

namespace {

struct DeviceTable {
  /// Two plugins may each know a device by its number. A C++ object is the same
  /// under each library's table for such objects, which has no name.
  using Key = std::pair<const void *, void *>;
  static Key getKey(se_backend Backend) {
    const SE_Plugin &Table = *Backend.table;
    return {adapter::isOwn(Table) || !*Table.Name ? nullptr : &Table,
            Backend.self};
  }

  LeafMutex Mutex;
  /// Guarded by Mutex.
  llvm::DenseMap<Key, DeviceImpl *> Devices;

  /// Never destroyed, since static objects may release a device at exit.
  static DeviceTable &get() {
    static auto *Table = new DeviceTable;
    return *Table;
  }
};

/// Takes itself out of the table.
class ListedDevice final : public DeviceImpl {
public:
  template <typename... Ts>
  explicit ListedDevice(se_backend Original, Ts &&...Arguments)
      : DeviceImpl(std::forward<Ts>(Arguments)...), Original(Original),
        Key(DeviceTable::getKey(Original)) {}

  ~ListedDevice() override {
    DeviceTable &Table = DeviceTable::get();
    std::lock_guard Lock(Table.Mutex);
    if (Table.Devices.lookup(Key) == this)
      Table.Devices.erase(Key);
  }

  const se_backend Original;
  const DeviceTable::Key Key;
};

} // namespace

se_backend getOriginalBackend(const DeviceImpl &Device) {
  return static_cast<const ListedDevice &>(Device).Original;
}

Ref<DeviceImpl> findOrAddDevice(se_backend Backend) {
  const Ref<ListedDevice> Made =
      adapter::isOwn(*Backend.table)
          ? new ListedDevice(Backend, adapter::device(Backend.self))
          : new ListedDevice(Backend,
                             std::make_unique<PluginDevice>(*Backend.table,
                                                            Backend.self,
                                                            /*IsOwner=*/false),
                             "", 0);
  watchForFork();
  if (isForkedChild())
    return Made.get();
  // A wrong setting is reported when a stream is made.
  consumeError(startCheckerFromEnvironment());
  DeviceTable &Table = DeviceTable::get();
  std::lock_guard Lock(Table.Mutex);
  DeviceImpl *&Entry = Table.Devices[Made->Key];
  if (Entry && Entry->tryRetain())
    return Ref<DeviceImpl>::adopt(Entry);
  return Entry = Made.get();
}

Ref<DeviceImpl> addDevice(std::unique_ptr<PlatformDevice> Backend,
                          llvm::StringRef PlatformName, uint64_t ContextId) {
  // One that forwards to the runtime's own device is a device in its own right.
  se_backend Original = {adapter::getTable(), Backend.get()};
  if (const PluginObject *Far = PluginDevice::getPluginObject(*Backend);
      Far && !adapter::isOwn(*Far->getOriginalTable()))
    Original = {Far->getOriginalTable(), Far->getPluginSelf()};
  const Ref<ListedDevice> Made =
      new ListedDevice(Original, std::move(Backend), PlatformName, ContextId);
  DeviceTable &Table = DeviceTable::get();
  std::lock_guard Lock(Table.Mutex);
  return Table.Devices[Made->Key] = Made.get();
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

Expected<Ref<StreamImpl>> makeStream(DeviceImpl &Device, Expected<Handle> Made,
                                     bool IsBorrowed) {
  if (Error E = Made ? startTraceFromEnvironment() : Made.takeError())
    return E;
  if (Error E = startCheckerFromEnvironment())
    return E;
  Device.get<Collector>().collect();
  return Ref<StreamImpl>(new Queue(Device, std::move(*Made), IsBorrowed));
}

} // namespace streamexecutor::detail
