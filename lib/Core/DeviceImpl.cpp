//===- DeviceImpl.cpp - The core's state for one device -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/DeviceImpl.h"
#include "Core/Caller.h"
#include "Core/MemoryCache.h"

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
                                llvm::StringRef PlatformName,
                                uint64_t ContextId) {
  PlatformDevice &Key = *Backend;
  Ref<DeviceImpl> Made(new DeviceImpl(Key, std::move(Backend), PlatformName));
  Made->ContextId = ContextId;
  DeviceRegistry &Registry = DeviceRegistry::get();
  std::lock_guard Lock(Registry.Mutex);
  Registry.Devices[&Key] = Made.get();
  return Made;
}

Ref<DeviceImpl> DeviceImpl::find(llvm::StringRef PlatformName,
                                 const SE_Place &Place) {
  DeviceRegistry &Registry = DeviceRegistry::get();
  std::lock_guard Lock(Registry.Mutex);
  for (const auto &[Key, Known] : Registry.Devices)
    if (Known->ContextId == Place.ContextId &&
        Known->Properties.Ordinal == Place.Ordinal &&
        Known->PlatformName == PlatformName && Known->tryRetain())
      return Ref<DeviceImpl>::adopt(Known);
  return nullptr;
}

std::vector<Ref<DeviceImpl>> DeviceImpl::listAll() {
  std::vector<Ref<DeviceImpl>> Live;
  DeviceRegistry &Registry = DeviceRegistry::get();
  std::lock_guard Lock(Registry.Mutex);
  for (const auto &[Key, Known] : Registry.Devices)
    if (Known->tryRetain())
      Live.push_back(Ref<DeviceImpl>::adopt(Known));
  return Live;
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
  Handle Memory;
  if (Error E = retryIfOutOfMemory([&] {
        return Handle::adopt(Backend, Kind, Backend.allocate(Kind, Bytes))
            .moveInto(Memory);
      }))
    return addContext("cannot allocate " + Twine(Bytes) + " bytes on " +
                          describe(),
                      std::move(E));
  return Memory;
}

Error DeviceImpl::retry(Error First, llvm::function_ref<Error()> Try) {
  if (!hasKind(First, ErrorKind::OutOfMemory))
    return First;
  consumeError(std::move(First));
  reclaim();
  return Try();
}

void DeviceImpl::addCache(MemoryCache &Cache) {
  std::lock_guard Lock(CachesMutex);
  Caches.insert(&Cache);
}

void DeviceImpl::removeCache(MemoryCache &Cache) {
  std::lock_guard Lock(CachesMutex);
  Caches.erase(&Cache);
}

void DeviceImpl::trimCaches() {
  // Dropping a segment may end a cache, so that happens after the lock is gone.
  std::vector<std::vector<MemoryRange>> Unused;
  std::lock_guard Lock(CachesMutex);
  for (MemoryCache *Cache : Caches)
    Unused.push_back(Cache->trim(0));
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
  const std::unique_lock Collecting(CollectionMutex, std::try_to_lock);
  if (!Collecting)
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
  // Another device holds what its callbacks dropped, and what its streams use
  // as peers.
  const std::vector<Ref<DeviceImpl>> Holders = listAll();
  // An object that one stream lets go may go on to wait for another.
  for (bool Progress = true; Progress;) {
    for (const Ref<DeviceImpl> &Holder : Holders) {
      std::lock_guard Collecting(Holder->CollectionMutex);
      Holder->collect();
    }
    trimCaches();
    Progress = false;
    for (const Ref<DeviceImpl> &Holder : Holders) {
      std::lock_guard Collecting(Holder->CollectionMutex);
      std::unique_lock Lock(Holder->GarbageMutex);
      const std::vector<Ref<Timeline>> Lines = Holder->Watched;
      Lock.unlock();
      for (const Ref<Timeline> &Line : Lines)
        Progress |= Line->waitForRetained(*this);
    }
  }
}

} // namespace streamexecutor::detail
