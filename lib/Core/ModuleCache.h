//===- ModuleCache.h - The images loaded on one device --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_MODULECACHE_H
#define STREAMEXECUTOR_LIB_CORE_MODULECACHE_H

#include "streamexecutor/PlatformTypes.h"
#include "streamexecutor/detail/Ref.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringRef.h"

#include <mutex>

namespace streamexecutor::detail {

class DeviceImpl;
class ModuleImpl;

/// Finds a live module by its contents. It keeps none alive.
class ModuleCache {
public:
  /// The result may not be loaded yet. Loading happens outside the cache's
  /// lock, so that different images compile side by side.
  Ref<ModuleImpl> getOrCreate(DeviceImpl &Device, SE_ImageFormat Format,
                              llvm::StringRef Bytes);

  void remove(const ModuleImpl &Module);

private:
  std::mutex Mutex;
  /// Each key points into its module. Guarded by Mutex.
  llvm::DenseMap<std::pair<SE_ImageFormat, llvm::StringRef>, ModuleImpl *>
      Modules;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_MODULECACHE_H
