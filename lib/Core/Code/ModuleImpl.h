//===- ModuleImpl.h - One image, loaded on one device ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_CODE_MODULEIMPL_H
#define STREAMEXECUTOR_LIB_CORE_CODE_MODULEIMPL_H

#include "Core/Base/UserContext.h"
#include "Core/Code/ModuleCache.h"
#include "Core/Lifetime/Resource.h"
#include "Effects/ImageEffects.h"
#include "Image/SymbolIndex.h"
#include "streamexecutor-c/Code.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/StringMap.h"

#include <optional>

namespace streamexecutor::detail {

/// Its kernels keep it loaded, and queued launches keep them.
class ModuleImpl final : public ModuleCache::Entry {
public:
  /// Loads text or a binary, unless the device already has the same contents.
  /// A binary's size may be SIZE_MAX, for unknown.
  static Expected<Ref<ModuleImpl>> load(DeviceImpl &Device,
                                        SE_ImageFormat Format, const char *Data,
                                        size_t Bytes,
                                        const se_load_options &Options);

  /// Loads a host kernel or a host function, whose context is \p Context.
  static Expected<Ref<ModuleImpl>>
  load(DeviceImpl &Device, const se_kernel_form &Form, UserContext Context);

  /// Wraps a driver's kernel.
  static Expected<Ref<ModuleImpl>> load(DeviceImpl &Device,
                                        const SE_Native &Kernel);

  ModuleImpl(DeviceImpl &Device, SE_ImageFormat Format,
             llvm::StringRef Bytes = {}, uint32_t Flags = 0);
  ~ModuleImpl() override;

  /// SE_LOAD_* bits.
  uint32_t getFlags() const { return Flags; }
  const char *getLog() const { return Info.Log ? Info.Log : ""; }

  bool isHostCode() const { return Host != nullptr; }

  /// The symbol of the kernel that has this name, as SymbolIndex reads it.
  Expected<std::string> findSymbol(llvm::StringRef Name);
  /// After a failure, \p Kernel holds whatever the platform could tell.
  Error describeKernel(const std::string &Symbol, SE_KernelInfo &Kernel);
  /// The caller owns the handle, an SE_OBJECT_BORROWED_MEMORY.
  Expected<SE_Memory> findVariable(const char *Name);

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
    ChangedAt = ++getDevice().CodeEpoch;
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

  Error loadOnce(const void *Data, size_t Size,
                 const SE_LoadOptions *Options = nullptr);
  bool prepareForReuse() override;

  const uint32_t Flags;
  std::atomic<uint64_t> ChangedAt{0};
  std::once_flag Exposure;
  std::unique_ptr<HostImage> Host;
  SE_Native Borrowed = {};

  /// A platform's calls for one module may not overlap.
  Turn PlatformCalls;
  /// Set in that turn, before any load returns the module.
  Handle Loaded;
  SE_ModuleInfo Info = {};
  /// These are guarded by PlatformCalls.
  bool NeedsReset = false, KnowsAllVariables = false;
  llvm::StringMap<SE_KernelInfo> Kernels;
  std::optional<SymbolIndex> KernelNames, VariableNames;
  std::optional<ImageEffects> Effects;

  RankedLock<LockRank::ModuleMembers> MembersMutex;
  /// Guarded by MembersMutex.
  llvm::SmallPtrSet<Resource *, 4> Members;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_CODE_MODULEIMPL_H
