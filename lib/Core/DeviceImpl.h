//===- DeviceImpl.h - The core's state for one device ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_DEVICEIMPL_H
#define STREAMEXECUTOR_LIB_CORE_DEVICEIMPL_H

#include "Core/Handle.h"
#include "Core/ModuleCache.h"
#include "Core/Object.h"
#include "Core/PinTable.h"
#include "Core/Transfer.h"
#include "llvm/ADT/SmallPtrSet.h"

#include <mutex>
#include <vector>

namespace streamexecutor::detail {

class MemoryCache;
class Timeline;

/// The identity that guarantees compare: one for each PlatformDevice.
/// Everything made on the device holds a reference to it.
class DeviceImpl final : public Object {
public:
  /// Finds or makes the one for a device that someone else owns.
  static Ref<DeviceImpl> borrow(PlatformDevice &Backend);
  static Ref<DeviceImpl> own(std::unique_ptr<PlatformDevice> Backend,
                             llvm::StringRef PlatformName,
                             uint64_t ContextId = 0);

  /// The live device of a borrowed context, or null.
  static Ref<DeviceImpl> find(llvm::StringRef PlatformName,
                              const SE_Place &Place);

  ~DeviceImpl() override;

  PlatformDevice &getBackend() const { return Backend; }
  const SE_DeviceProperties &getProperties() const { return Properties; }
  bool has(uint64_t Capability) const {
    return Properties.Capabilities & Capability;
  }
  llvm::StringRef getPlatformName() const { return PlatformName; }

  /// Zero unless the context is borrowed.
  uint64_t getContextId() const { return ContextId; }

  /// Such as "cuda device 0 (NVIDIA H200)".
  std::string describe() const;

  /// Fails unless \p Other, the device of the object called \p What, is this.
  Error checkOwns(const DeviceImpl &Other, const Twine &What) const;

  ModuleCache &getModules() { return Modules; }
  PinTable &getPins() { return Pins; }
  TransferEngine &getTransfers() { return Transfers; }

  Expected<Handle> createStream();
  Expected<Handle> createEvent(uint32_t Flags);

  Expected<Handle> allocate(SE_ObjectKind Kind, size_t Bytes);

  /// If \p Try runs out of memory, frees all that can be freed and calls it
  /// again.
  Error retryIfOutOfMemory(llvm::function_ref<Error()> Try) {
    Error E = Try();
    return LLVM_LIKELY(!E) ? std::move(E) : retry(std::move(E), Try);
  }

  /// Caches give up what they can when memory runs out.
  void addCache(MemoryCache &Cache);
  void removeCache(MemoryCache &Cache);

  /// \name Garbage
  /// There is no thread to free things. Calls that allocate or wait do it.
  /// @{
  void disposeLater(Object *Garbage);
  /// Has \p Line polled until nothing waits for it.
  void watch(Timeline &Line);
  /// Frees what is no longer in use, without waiting for a stream.
  void collect();
  /// @}

private:
  DeviceImpl(PlatformDevice &Backend,
             std::unique_ptr<PlatformDevice> OwnedBackend,
             llvm::StringRef PlatformName);

  /// Every device that is alive.
  static std::vector<Ref<DeviceImpl>> listAll();

  Error retry(Error First, llvm::function_ref<Error()> Try);
  /// Waits for the work that keeps dropped objects alive, and frees them.
  void reclaim();
  void trimCaches();

  const std::unique_ptr<PlatformDevice> OwnedBackend;
  PlatformDevice &Backend;
  const SE_DeviceProperties Properties;
  const std::string PlatformName;
  uint64_t ContextId = 0;

  ModuleCache Modules;
  PinTable Pins;
  TransferEngine Transfers;

  /// Held while garbage is out of the lists below and not yet freed. Freeing
  /// may lead to another collection.
  std::recursive_mutex CollectionMutex;
  std::atomic<bool> HasGarbage{false};
  std::mutex GarbageMutex;
  /// Both guarded by GarbageMutex.
  std::vector<Object *> Deferred;
  std::vector<Ref<Timeline>> Watched;

  std::mutex CachesMutex;
  /// Guarded by CachesMutex.
  llvm::SmallPtrSet<MemoryCache *, 4> Caches;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_DEVICEIMPL_H
