//===- DeviceImpl.cpp - The core's state for one device -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/DeviceImpl.h"
#include "Core/Caller.h"
#include "Core/Timeline.h"

namespace streamexecutor::detail {
namespace {

struct DeviceRegistry {
  std::mutex Mutex;
  llvm::DenseMap<PlatformDevice *, DeviceImpl *> Devices;

  /// Never destroyed, since static objects may release a device at exit.
  static DeviceRegistry &get() {
    static auto *Registry = new DeviceRegistry;
    return *Registry;
  }
};

} // namespace

DeviceImpl::DeviceImpl(PlatformDevice &Backend,
                       std::unique_ptr<PlatformDevice> OwnedBackend,
                       llvm::StringRef PlatformName)
    : OwnedBackend(std::move(OwnedBackend)), Backend(Backend),
      Properties(Backend.getProperties()), PlatformName(PlatformName),
      Pins(Backend), Transfers(*this) {
  watchForFork();
}

Ref<DeviceImpl> DeviceImpl::borrow(PlatformDevice &Backend) {
  DeviceRegistry &Registry = DeviceRegistry::get();
  std::lock_guard Lock(Registry.Mutex);
  DeviceImpl *&Entry = Registry.Devices[&Backend];
  if (Entry && Entry->tryRetain())
    return Ref<DeviceImpl>::adopt(Entry);
  Entry = new DeviceImpl(Backend, nullptr, "");
  return Entry;
}

Ref<DeviceImpl> DeviceImpl::own(std::unique_ptr<PlatformDevice> Backend,
                                llvm::StringRef PlatformName) {
  DeviceRegistry &Registry = DeviceRegistry::get();
  std::lock_guard Lock(Registry.Mutex);
  PlatformDevice &Key = *Backend;
  return Registry.Devices[&Key] =
             new DeviceImpl(Key, std::move(Backend), PlatformName);
}

DeviceImpl::~DeviceImpl() {
  DeviceRegistry &Registry = DeviceRegistry::get();
  std::lock_guard Lock(Registry.Mutex);
  if (Registry.Devices.lookup(&Backend) == this)
    Registry.Devices.erase(&Backend);
}

std::string DeviceImpl::describe() const {
  return llvm::formatv("{0}{1}device {2} ({3})", PlatformName,
                       PlatformName.empty() ? "" : " ", Properties.Ordinal,
                       llvm::StringRef(Properties.Name));
}

Error DeviceImpl::checkOwns(const DeviceImpl &Other, const Twine &What) const {
  if (&Other == this)
    return Error::success();
  const std::string Mine = describe(), Theirs = Other.describe();
  return formatError(ErrorKind::DeviceMismatch,
                     "{0} belongs to {1}{2}, but is used on {3}", What.str(),
                     Mine == Theirs ? "another context of " : "", Theirs, Mine);
}

Expected<Handle> DeviceImpl::createStream() {
  return Handle::adopt(Backend, SE_OBJECT_STREAM, Backend.createStream());
}

Expected<Handle> DeviceImpl::createEvent(uint32_t Flags) {
  return Handle::adopt(Backend, SE_OBJECT_EVENT, Backend.createEvent(Flags));
}

Expected<Handle> DeviceImpl::allocate(SE_ObjectKind Kind, size_t Bytes) {
  if (Kind == SE_OBJECT_DEVICE_MEMORY && Bytes > Properties.TotalMemoryBytes)
    return formatError(ErrorKind::OutOfMemory,
                       "cannot allocate {0} bytes: {1} has {2} in all", Bytes,
                       describe(), Properties.TotalMemoryBytes);
  collect();
  auto Try = [&] {
    return Handle::adopt(Backend, Kind, Backend.allocate(Kind, Bytes));
  };
  Expected<Handle> Memory = Try();
  if (Memory)
    return Memory;

  Error E = Memory.takeError();
  if (hasKind(E, ErrorKind::OutOfMemory)) {
    consumeError(std::move(E));
    reclaim();
    Memory = Try();
    if (Memory)
      return Memory;
    E = Memory.takeError();
  }
  return addContext("cannot allocate " + Twine(Bytes) + " bytes on " +
                        describe(),
                    std::move(E));
}

void DeviceImpl::disposeLater(Object *Garbage) {
  std::lock_guard Lock(GarbageMutex);
  Deferred.push_back(Garbage);
  HasGarbage = true;
}

void DeviceImpl::watch(Timeline &Line) {
  std::lock_guard Lock(GarbageMutex);
  if (llvm::none_of(Watched,
                    [&](const Ref<Timeline> &L) { return L.get() == &Line; }))
    Watched.emplace_back(&Line);
  HasGarbage = true;
}

void DeviceImpl::collect() {
  if (!HasGarbage.load(std::memory_order_relaxed))
    return;
  std::vector<Object *> Objects;
  std::vector<Ref<Timeline>> Lines;
  {
    std::lock_guard Lock(GarbageMutex);
    Objects.swap(Deferred);
    Lines.swap(Watched);
    HasGarbage = false;
  }
  for (Object *Garbage : Objects)
    Garbage->dispose();
  for (const Ref<Timeline> &Line : Lines)
    Line->poll();
}

void DeviceImpl::reclaim() {
  // An object that one stream lets go may go on to wait for another.
  for (bool Progress = true; Progress;) {
    collect();
    std::unique_lock Lock(GarbageMutex);
    const std::vector<Ref<Timeline>> Lines = Watched;
    Lock.unlock();
    Progress = false;
    for (const Ref<Timeline> &Line : Lines)
      Progress |= Line->waitForRetained();
  }
}

} // namespace streamexecutor::detail
