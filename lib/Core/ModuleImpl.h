//===- ModuleImpl.h - One image, loaded on one device ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_MODULEIMPL_H
#define STREAMEXECUTOR_LIB_CORE_MODULEIMPL_H

#include "Core/Resource.h"
#include "streamexecutor/HostKernel.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/StringMap.h"

namespace streamexecutor::detail {

class KernelImpl;

/// Its kernels keep it loaded, and queued launches keep them.
class ModuleImpl final : public Object {
public:
  /// Loads text or a binary, unless the device already has the same contents.
  /// A binary's size may be SIZE_MAX, for unknown.
  static Expected<Ref<ModuleImpl>> load(DeviceImpl &Device,
                                        SE_ImageFormat Format, const char *Data,
                                        size_t Bytes);

  static Expected<Ref<ModuleImpl>> load(DeviceImpl &Device,
                                        SE_ImageFormat Format,
                                        const std::string &Name,
                                        HostCallable Callable);

  /// Wraps a driver's kernel.
  static Expected<Ref<ModuleImpl>> load(DeviceImpl &Device,
                                        const SE_Native &Kernel);

  ModuleImpl(Ref<DeviceImpl> Device, SE_ImageFormat Format,
             llvm::StringRef Bytes);
  ~ModuleImpl() override;

  DeviceImpl &getDevice() const { return *Device; }
  SE_ImageFormat getFormat() const { return Format; }
  llvm::StringRef getBytes() const { return Bytes; }

  /// Finds a kernel by its mangled or demangled name.
  Expected<Ref<KernelImpl>> getKernel(llvm::StringRef Name);
  Expected<Ref<KernelImpl>> getKernelBySymbol(std::string Symbol);

  void *getHandle() const { return Loaded.get(); }
  bool canListKernels() const { return Info.KernelNames; }
  llvm::ArrayRef<const char *> getKernelNames() const {
    return {Info.KernelNames, Info.KernelCount};
  }
  Expected<std::string> exportImage();

  /// \name Its live kernels and variables
  /// @{
  void addMember(Resource &Member);
  void removeMember(Resource &Member);
  Resource::UseList getMembersUses();
  /// @}

private:
  struct HostImage;

  Error loadOnce(const void *Data, size_t Size);

  const Ref<DeviceImpl> Device;
  const SE_ImageFormat Format;
  const std::string Bytes;
  std::unique_ptr<HostImage> Host;
  SE_Native Borrowed = {};

  std::mutex Mutex;
  /// Set once, under Mutex.
  Handle Loaded;
  SE_ModuleInfo Info;
  /// Guarded by Mutex.
  llvm::StringMap<SE_KernelInfo> Kernels;

  std::mutex MembersMutex;
  /// Guarded by MembersMutex.
  llvm::SmallPtrSet<Resource *, 4> Members;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_MODULEIMPL_H
