//===- ModuleImpl.h - One image, loaded on one device ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_CODE_MODULEIMPL_H
#define STREAMEXECUTOR_LIB_CORE_CODE_MODULEIMPL_H

#include "Core/Base/UserContext.h"
#include "Core/Lifetime/Resource.h"
#include "Effects/ImageEffects.h"
#include "streamexecutor-c/Code.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/StringMap.h"

#include <optional>

namespace streamexecutor::detail {

/// Its kernels keep it loaded, and queued launches keep them.
class ModuleImpl final : public Object {
public:
  /// Loads text or a binary, unless the device already has the same contents.
  /// A binary's size may be SIZE_MAX, for unknown. \p Flags holds SE_LOAD_*
  /// bits.
  static Expected<Ref<ModuleImpl>> load(DeviceImpl &Device,
                                        SE_ImageFormat Format, const char *Data,
                                        size_t Bytes, uint32_t Flags);

  /// Loads a host kernel or a host function, whose context is \p Context.
  static Expected<Ref<ModuleImpl>>
  load(DeviceImpl &Device, const se_kernel_form &Form, UserContext Context);

  /// Wraps a driver's kernel.
  static Expected<Ref<ModuleImpl>> load(DeviceImpl &Device,
                                        const SE_Native &Kernel);

  ModuleImpl(Ref<DeviceImpl> Device, SE_ImageFormat Format,
             llvm::StringRef Bytes, uint32_t Flags = 0);
  ~ModuleImpl() override;

  DeviceImpl &getDevice() const { return *Device; }
  SE_ImageFormat getFormat() const { return Format; }
  llvm::StringRef getBytes() const { return Bytes; }
  uint32_t getFlags() const { return Flags; }

  bool isHostCode() const { return Host != nullptr; }

  /// The symbol of the kernel that has this mangled or demangled name.
  Expected<std::string> findSymbol(llvm::StringRef Name) const;
  Expected<SE_KernelInfo> describeKernel(const std::string &Symbol);

  void *getHandle() const { return Loaded.get(); }
  bool canListKernels() const { return Info.KernelNames; }
  llvm::ArrayRef<const char *> getKernelNames() const {
    return {Info.KernelNames, Info.KernelCount};
  }
  Expected<std::string> exportImage();

  /// Reads the code, the first time that it is asked.
  KernelEffects findEffects(llvm::StringRef Symbol,
                            const llvm::SmallBitVector &IsBuffer);
  /// Says that what was inferred about its kernels may have ceased to hold, so
  /// that the graphs which rely on it are built again.
  void noteChange() {
    // Whoever sees the device's new epoch must see this module as changed.
    ChangedAt = UINT64_MAX;
    ChangedAt = ++Device->CodeEpoch;
  }
  bool hasChangedSince(uint64_t Epoch) const { return ChangedAt > Epoch; }
  /// Follows each call that lets the user reach the module's variables.
  void noteExposed() {
    std::call_once(Exposure, [this] { noteChange(); });
  }

  /// \name Its live kernels and variables
  /// @{
  void addMember(Resource &Member);
  void removeMember(Resource &Member);
  StampList getMembersPendingWork();
  /// @}

private:
  struct HostImage;

  Error loadOnce(const void *Data, size_t Size);

  const Ref<DeviceImpl> Device;
  const SE_ImageFormat Format;
  const uint32_t Flags;
  const std::string Bytes;
  std::atomic<uint64_t> ChangedAt{0};
  std::once_flag Exposure;
  std::unique_ptr<HostImage> Host;
  SE_Native Borrowed = {};

  /// A platform's calls for one module may not overlap.
  Turn PlatformCalls;
  /// Set once, in that turn.
  Handle Loaded;
  SE_ModuleInfo Info;
  /// Guarded by PlatformCalls.
  llvm::StringMap<SE_KernelInfo> Kernels;
  std::optional<ImageEffects> Effects;

  RankedLock<LockRank::ModuleMembers> MembersMutex;
  /// Guarded by MembersMutex.
  llvm::SmallPtrSet<Resource *, 4> Members;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_CODE_MODULEIMPL_H
