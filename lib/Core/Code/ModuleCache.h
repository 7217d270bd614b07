//===- ModuleCache.h - A device's modules, by their contents --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_CODE_MODULECACHE_H
#define STREAMEXECUTOR_LIB_CORE_CODE_MODULECACHE_H

#include "Core/Lifetime/Collector.h"
#include "Image/LoadRequest.h"

#include <deque>
#include <optional>

namespace streamexecutor::detail {

/// Finds a device's live modules by their contents, and keeps the few that were
/// dropped last, since some programs load a module anew for every launch.
class ModuleCache final : public DevicePart, private Reserve {
public:
  /// The most dropped modules that are kept, and the sum of their images.
  static constexpr size_t MaxDropped = 32, MaxDroppedBytes = size_t(64) << 20;

  /// What a module is to the cache.
  class Entry : public Object {
  public:
    DeviceImpl &getDevice() const { return Device; }
    SE_ImageFormat getFormat() const { return Format; }
    llvm::StringRef getBytes() const { return Bytes; }

  protected:
    Entry(DeviceImpl &Device, SE_ImageFormat Format, llvm::StringRef Bytes)
        : Object(HandleKind::Module), Device(Device), Format(Format),
          Bytes(Bytes), DeviceInUse(&Device) {}

    /// Called when the last reference has gone. True if the module may be kept
    /// for another load.
    virtual bool prepareForReuse() = 0;

  private:
    friend ModuleCache;
    void dispose() final;

    DeviceImpl &Device;
    const SE_ImageFormat Format;
    const std::string Bytes;
    /// Null once it is dropped, since the device then owns it.
    Ref<DeviceImpl> DeviceInUse;
    /// Set if the cache made it.
    std::optional<uint64_t> Hash;
    std::string OptionsKey;
  };

  explicit ModuleCache(DeviceImpl &Device);
  ~ModuleCache() override;

  /// Gives a live module, a dropped one, or else what \p Make gives. The caller
  /// loads it, outside the cache's lock, so that images compile side by side.
  Ref<Entry> getOrCreate(const LoadRequest &Request,
                         llvm::function_ref<Entry *()> Make);

private:
  using Key =
      std::tuple<uint64_t, SE_ImageFormat, llvm::StringRef, llvm::StringRef>;
  struct KeyInfo : llvm::DenseMapInfo<Key> {
    static unsigned getHashValue(const Key &K) { return std::get<0>(K); }
  };
  static Key getKey(const Entry &Module) {
    return {*Module.Hash, Module.Format, Module.OptionsKey, Module.Bytes};
  }

  /// Returns whether the cache has taken \p Module over.
  bool remove(Entry &Module, bool MayKeep);
  void giveUp(Leftovers &Released) override;

  Collector &Garbage;
  LeafMutex Mutex;
  /// The rest is guarded by Mutex. Each key points into its module.
  llvm::DenseMap<Key, Entry *, KeyInfo> Live;
  /// The latest is last.
  std::deque<Ref<Entry>> Dropped;
  size_t DroppedBytes = 0;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_CODE_MODULECACHE_H
