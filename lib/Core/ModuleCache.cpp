//===- ModuleCache.cpp - The images loaded on one device ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/ModuleCache.h"
#include "Core/ModuleImpl.h"

namespace streamexecutor::detail {

Ref<ModuleImpl> ModuleCache::getOrCreate(DeviceImpl &Device,
                                         SE_ImageFormat Format,
                                         llvm::StringRef Bytes) {
  std::lock_guard Lock(Mutex);
  if (auto Found = Modules.find({Format, Bytes}); Found != Modules.end()) {
    if (Found->second->tryRetain())
      return Ref<ModuleImpl>::adopt(Found->second);
    Modules.erase(Found);
  }
  Ref<ModuleImpl> Module = makeRef<ModuleImpl>(&Device, Format, Bytes);
  Modules[{Format, Module->getBytes()}] = Module.get();
  return Module;
}

void ModuleCache::remove(const ModuleImpl &Module) {
  std::lock_guard Lock(Mutex);
  auto Found = Modules.find({Module.getFormat(), Module.getBytes()});
  if (Found != Modules.end() && Found->second == &Module)
    Modules.erase(Found);
}

} // namespace streamexecutor::detail
