//===- ModuleCache.cpp - A device's modules, by their contents ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Code/ModuleCache.h"
#include "llvm/Support/xxhash.h"

namespace streamexecutor::detail {

void ModuleCache::Entry::dispose() {
  // This may be the last reference to the device, and so to the cache.
  const Ref<DeviceImpl> Owner = std::exchange(DeviceInUse, nullptr);
  // A backend that the program owns may be destroyed before its Device is.
  if (!Owner || !Hash ||
      !Owner->get<ModuleCache>().remove(
          *this, !Owner->getPlatformName().empty() && prepareForReuse()))
    delete this;
}

ModuleCache::ModuleCache(DeviceImpl &Device)
    : Garbage(Device.get<Collector>()) {
  Garbage.addReserve(*this);
}

ModuleCache::~ModuleCache() { Garbage.removeReserve(*this); }

Ref<ModuleCache::Entry>
ModuleCache::getOrCreate(const LoadRequest &Request,
                         llvm::function_ref<Entry *()> Make) {
  // No compiler tells which files it read, so nothing could tell that they have
  // changed.
  if (Request.mayReadFiles())
    return Make();
  const std::string OptionsKey = Request.getOptionsKey();
  const Key Wanted = {llvm::xxHash64(Request.getBytes()), Request.getFormat(),
                      OptionsKey, Request.getBytes()};

  std::lock_guard Lock(Mutex);
  if (const auto Found = Request.isPrivate() ? Live.end() : Live.find(Wanted);
      Found != Live.end()) {
    if (Found->second->tryRetain())
      return Ref<Entry>::adopt(Found->second);
    Live.erase(Found);
  }
  Ref<Entry> Module;
  if (const auto Found = llvm::find_if(
          llvm::reverse(Dropped),
          [&](const Ref<Entry> &Each) { return getKey(*Each) == Wanted; });
      Found != Dropped.rend()) {
    Module = std::move(*Found);
    Dropped.erase(std::prev(Found.base()));
    DroppedBytes -= Module->Bytes.size();
    Module->DeviceInUse = &Module->Device;
  } else {
    Module = Make();
    Module->Hash = std::get<0>(Wanted);
    Module->OptionsKey = OptionsKey;
  }
  if (!Request.isPrivate())
    Live[getKey(*Module)] = Module.get();
  return Module;
}

bool ModuleCache::remove(Entry &Module, bool MayKeep) {
  llvm::SmallVector<Ref<Entry>, 1> Evicted;
  std::lock_guard Lock(Mutex);
  if (const auto Found = Live.find(getKey(Module));
      Found != Live.end() && Found->second == &Module)
    Live.erase(Found);
  if (!MayKeep || Module.Bytes.size() > MaxDroppedBytes)
    return false;
  Dropped.emplace_back(&Module);
  DroppedBytes += Module.Bytes.size();
  while (Dropped.size() > MaxDropped || DroppedBytes > MaxDroppedBytes) {
    DroppedBytes -= Dropped.front()->Bytes.size();
    Evicted.push_back(std::move(Dropped.front()));
    Dropped.pop_front();
  }
  return true;
}

void ModuleCache::giveUp(Leftovers &Released) {
  std::lock_guard Lock(Mutex);
  for (Ref<Entry> &Module : Dropped)
    Released.push_back(Ref<Object>::adopt(Module.take()));
  Dropped.clear();
  DroppedBytes = 0;
}

} // namespace streamexecutor::detail
