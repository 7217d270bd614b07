//===- KernelImpl.cpp - The core's state for one kernel -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Code/KernelImpl.h"
#include "Support/Errors.h"
#include "Support/Structs.h"
#include "llvm/Demangle/Demangle.h"

namespace streamexecutor::detail {

Expected<Ref<KernelImpl>> KernelImpl::find(ModuleImpl &Module,
                                           llvm::StringRef Name) {
  Expected<std::string> Symbol = Module.findSymbol(Name);
  if (!Symbol)
    return Symbol.takeError();
  SE_KernelInfo Info;
  if (Error E = Module.describeKernel(*Symbol, Info))
    return E;
  return makeRef<KernelImpl>(&Module, std::move(*Symbol), Info);
}

Expected<Ref<KernelImpl>> KernelImpl::getListed(ModuleImpl &Module,
                                                std::string Symbol) {
  SE_KernelInfo Info;
  Error E = Module.describeKernel(Symbol, Info);
  if (!E)
    return makeRef<KernelImpl>(&Module, std::move(Symbol), Info);
  if (!hasKind(E, ErrorKind::Unsupported) &&
      !hasKind(E, ErrorKind::CompileFailure))
    return E;
  // A platform that fails may leave anything else half set.
  auto Told = makeStruct<SE_KernelInfo>();
  if (Info.Flags & SE_KERNEL_HAS_SIGNATURE)
    Told = Info;
  Told.Handle = nullptr;
  auto Kernel = makeRef<KernelImpl>(&Module, std::move(Symbol), Told);
  Kernel->Limits.admitNothing();
  Kernel->Refusal =
      std::make_unique<ErrorDetails>(consumeAndGetDetails(std::move(E)));
  return Kernel;
}

KernelImpl::KernelImpl(Ref<ModuleImpl> Module, std::string Name,
                       const SE_KernelInfo &Info)
    : Resource(&Module->getDevice(), HandleKind::Kernel),
      Module(std::move(Module)), Info(Info),
      Limits(getDevice().getProperties(), this->Info), Name(std::move(Name)),
      DemangledName(llvm::demangle(this->Name)),
      Parameters(getDevice().getProperties(), Info, this->Name) {
  this->Module->addMember(*this);
}

KernelImpl::~KernelImpl() {
  Module->removeMember(*this);
  for (const Stamp &Use : getStamps())
    Use.On->getLastLaunch().forget(DemangledName);
}

Error KernelImpl::checkLaunch(const SE_Launch &Launch) const {
  if (Error E = checkUsable())
    return E;
  if (Error E = Limits.checkDimensions(Launch))
    return E;
  return checkAttributes(Launch);
}

Error KernelImpl::checkAttributes(const SE_Launch &Launch) const {
  if (Error E = Limits.checkAttributes(Launch))
    return E;
  if (!Launch.Attributes ||
      !(Launch.Attributes->Flags & SE_LAUNCH_COOPERATIVE) ||
      Resident.admits(Launch))
    return Error::success();

  Expected<uint32_t> MaxBlocks =
      getMaxCooperativeGrid(Launch.Block, Launch.Arguments->SharedBytes);
  if (!MaxBlocks)
    return MaxBlocks.takeError();
  if (getVolume(Launch.Grid) > *MaxBlocks)
    return invalidArgument("a cooperative grid of {0} blocks cannot be "
                           "resident at once; the largest "
                           "that can has {1}",
                           getVolume(Launch.Grid), *MaxBlocks);
  return Error::success();
}

Expected<uint32_t> KernelImpl::getOccupancy(const uint32_t (&Block)[3],
                                            size_t SharedBytes) const {
  if (Error E = checkUsable())
    return E;
  if (Error E = Limits.checkBlock(Block, SharedBytes))
    return E;
  return getDevice().getBackend().getOccupancy(Info.Handle, getVolume(Block),
                                               SharedBytes);
}

Expected<uint32_t> KernelImpl::getMaxCooperativeGrid(const uint32_t (&Block)[3],
                                                     size_t SharedBytes) const {
  if (!getDevice().has(SE_CAPABILITY_COOPERATIVE_LAUNCH))
    return unsupported("{0} has no cooperative launch", getDevice().describe());
  Expected<uint32_t> Blocks = getOccupancy(Block, SharedBytes);
  if (Blocks) {
    *Blocks *= getDevice().getProperties().MultiprocessorCount;
    Resident.remember(getVolume(Block), SharedBytes, *Blocks);
  }
  return Blocks;
}

Expected<uint32_t> KernelImpl::getClusterOccupancy(const uint32_t (&Block)[3],
                                                   const uint32_t (&Cluster)[3],
                                                   size_t SharedBytes) const {
  auto Arguments = makeStruct<SE_Arguments>();
  Arguments.SharedBytes = SharedBytes;
  const SE_LaunchAttributes Attributes = {sizeof(Attributes),
                                          SE_LAUNCH_CLUSTER,
                                          {Cluster[0], Cluster[1], Cluster[2]},
                                          0,
                                          0};
  const SE_Launch Launch = {sizeof(Launch),
                            Info.Handle,
                            {Cluster[0], Cluster[1], Cluster[2]},
                            {Block[0], Block[1], Block[2]},
                            &Arguments,
                            &Attributes};
  if (Error E = checkLaunch(Launch))
    return E;
  return getDevice().getBackend().getClusterOccupancy(Launch);
}

Expected<uint32_t> KernelImpl::suggestBlockSize(size_t SharedBytes) const {
  if (Info.RequiredBlock[0])
    return getVolume(Info.RequiredBlock);

  // Only whole warps are worth trying, and a few dozen sizes are enough.
  const SE_DeviceProperties &Device = getDevice().getProperties();
  const uint32_t Largest = std::min(Limits.getMaxThreads(), Device.MaxBlock[0]);
  const uint32_t Step = std::max(Device.WarpSize, 32U);
  uint32_t Best = Largest;
  uint64_t MostResident = 0;
  for (uint32_t Size = Largest; Size; Size = (Size - 1) / Step * Step) {
    Expected<uint32_t> Blocks = getOccupancy({Size, 1, 1}, SharedBytes);
    if (!Blocks)
      return Blocks.takeError();
    if (const uint64_t Resident = uint64_t(*Blocks) * Size;
        Resident > MostResident) {
      MostResident = Resident;
      Best = Size;
    }
  }
  return Best;
}

} // namespace streamexecutor::detail
