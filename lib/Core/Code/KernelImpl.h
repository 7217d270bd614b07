//===- KernelImpl.h - The core's state for one kernel ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_CODE_KERNELIMPL_H
#define STREAMEXECUTOR_LIB_CORE_CODE_KERNELIMPL_H

#include "Core/Code/KernelUses.h"
#include "Core/Code/LaunchLimits.h"
#include "Core/Code/ModuleImpl.h"
#include "Core/Code/ParameterList.h"
#include "Core/Code/ResidentGrid.h"
#include "Core/Lifetime/Resource.h"

namespace streamexecutor::detail {

class KernelImpl final : public Resource {
public:
  /// Finds a kernel by its symbol, or by its name in the source.
  static Expected<Ref<KernelImpl>> find(ModuleImpl &Module,
                                        llvm::StringRef Name);
  /// Gives a kernel of the module's list, even one that cannot be compiled.
  static Expected<Ref<KernelImpl>> getListed(ModuleImpl &Module,
                                             std::string Symbol);

  KernelImpl(Ref<ModuleImpl> Module, std::string Name,
             const SE_KernelInfo &Info);
  ~KernelImpl() override;

  /// Unlike the object's address, this is never used again.
  uint64_t getId() const { return Id; }
  void *getHandle() const { return Info.Handle; }
  /// The device's count of calls that may be running the user's C++, which may
  /// drop the runtime's objects. Null unless this is a host kernel.
  std::atomic<uint32_t> *getHostCallCount() const { return HostCalls; }
  const SE_KernelInfo &getInfo() const { return Info; }
  const LaunchLimits &getLimits() const { return Limits; }
  const std::string &getName() const { return Name; }
  const std::string &getDemangledName() const { return DemangledName; }
  /// A copy of the demangled name that is never freed.
  const char *getKeptName() {
    const char *Kept = KeptName.load(std::memory_order_acquire);
    return Kept ? Kept : KeptName = keepText(DemangledName.c_str());
  }
  const ParameterList &getParameters() const { return Parameters; }
  KernelUses &getUses() { return Uses; }
  ModuleImpl &getModule() const { return *Module; }

  /// Fails if it could not be compiled, and so has no handle.
  Error checkUsable() const override {
    return Refusal ? make_error(*Refusal) : Error::success();
  }

  /// Checks a launch's dimensions and attributes.
  Error checkLaunch(const SE_Launch &Launch) const;
  /// Checks the attributes of a launch whose dimensions are valid.
  Error checkAttributes(const SE_Launch &Launch) const;
  /// Whether a few comparisons show that the launch would pass
  /// checkAttributes(), and that the device has all of its attributes.
  bool admitsAttributes(const SE_Launch &Launch) const {
    const uint64_t Rest = Limits.getFlagsToCheck(*Launch.Attributes);
    return static_cast<uint32_t>(Launch.Attributes->CarveoutPercent) <= 100 &&
           (!Rest ||
            (Rest == SE_LAUNCH_COOPERATIVE && Resident.admits(Launch)) ||
            (Rest == SE_LAUNCH_CLUSTER && Limits.admitsCluster(Launch)));
  }

  Expected<uint32_t> getOccupancy(const uint32_t (&Block)[3],
                                  size_t SharedBytes) const;
  Expected<uint32_t> getClusterOccupancy(const uint32_t (&Block)[3],
                                         const uint32_t (&Cluster)[3],
                                         size_t SharedBytes) const;
  /// The largest block size that keeps the most threads resident.
  Expected<uint32_t> suggestBlockSize(size_t SharedBytes) const;
  Expected<uint32_t> getMaxCooperativeGrid(const uint32_t (&Block)[3],
                                           size_t SharedBytes) const;

  /// Says how the code contradicts the elements of the program's signature, if
  /// the checker has found that it does.
  std::atomic<const char *> WrongElements{nullptr};

private:
  const uint64_t Id = drawId<KernelImpl>();
  const Ref<ModuleImpl> Module;
  std::atomic<uint32_t> *const HostCalls =
      Module->isHostCode() ? &getDevice().DroppedByKernels.getCallCount()
                           : nullptr;
  const SE_KernelInfo Info;
  LaunchLimits Limits;
  mutable ResidentGrid Resident;
  const std::string Name;
  const std::string DemangledName;
  const ParameterList Parameters;
  KernelUses Uses{*Module, Name, Parameters};
  std::unique_ptr<ErrorDetails> Refusal;
  std::atomic<const char *> KeptName{nullptr};
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_CODE_KERNELIMPL_H
