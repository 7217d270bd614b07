//===- PTXDevice.cpp - The device that runs PTX on the CPU ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Runtime/PTXDevice.h"
#include "CPU/WorkQueue.h"
#include "PTX/Interface.h"
#include "Support/Errors.h"
#include "Support/Structs.h"
#include "platforms/ptx-cpu/Instructions/TensorMap.h"
#include "platforms/ptx-cpu/Runtime/Prepare.h"
#include "platforms/ptx-cpu/Runtime/QueuedLaunch.h"
#include "llvm/ADT/bit.h"
#include "llvm/Support/Format.h"

#include <algorithm>

namespace streamexecutor::ptxcpu {

namespace {

struct LoadedModule {
  SE_Image Image;
  Symbols Names;
  KernelTable Table;
  std::vector<std::unique_ptr<Kernel>> Kernels;
};

} // namespace

/// Checks a launch against .explicitcluster and .maxclusterrank. The core has
/// made the other checks of its cluster.
static Error checkCluster(const SE_Launch &Launch) {
  const Kernel &Source = *static_cast<Kernel *>(Launch.Kernel);
  const ptx::Function &F = Source.getDeclaration();
  const uint32_t *Shape = findClusterShape(Source, Launch);
  if (!Shape && F.NeedsExplicitCluster)
    return invalidArgument("the kernel has .explicitcluster, but the launch "
                           "gives no cluster size");
  if (const uint32_t Blocks = Shape ? Shape[0] * Shape[1] * Shape[2] : 1;
      F.MaxClusterBlocks && Blocks > F.MaxClusterBlocks)
    return invalidArgument(
        "the cluster has {0} blocks, but the kernel's .maxclusterrank is {1}",
        Blocks, F.MaxClusterBlocks);
  return Error::success();
}

/// Compiles the kernel for the launch's block shape, unless that was done
/// before. Nothing else can refuse a command, short of running out of memory.
static Expected<const CompiledKernel *> getCode(const SE_Launch &Launch) {
  if (Error E = checkCluster(Launch))
    return E;
  return static_cast<Kernel *>(Launch.Kernel)
      ->getCode(Launch.Block, getVolume(Launch.Grid));
}

PTXDevice::PTXDevice(Settings Options)
    : CPUDevice(Options.isChecked() ? "PTX on the CPU, checked"
                                    : "PTX on the CPU",
                0),
      Options(Options) {
  Properties.ImageFormats = SE_IMAGE_PTX;
  Properties.Capabilities |= SE_CAPABILITY_COOPERATIVE_LAUNCH |
                             SE_CAPABILITY_RECOVERY |
                             SE_CAPABILITY_LATER_TARGETS;
  if (Options.Major >= 9) {
    Properties.Capabilities |=
        SE_CAPABILITY_CLUSTERS | SE_CAPABILITY_TENSOR_MAPS;
    Properties.MaxBlocksPerCluster = MaxBlocksPerCluster;
  }
  Properties.ComputeCapabilityMajor = Options.Major;
  Properties.ComputeCapabilityMinor = Options.Minor;
  Properties.WarpSize = WarpSize;
}

Error PTXDevice::limitLaunches(std::chrono::duration<double> Limit) {
  return Timer.start(Limit, [this, Limit](llvm::StringRef Name) {
    lose(llvm::formatv("kernel '{0}' was abandoned, as it ran for longer than "
                       "the {1} s of SE_PTX_CPU_TIMEOUT",
                       Name, llvm::format("%g", Limit.count())));
  });
}

Error PTXDevice::abandonWork(const char *Cause) {
  lose(Cause);
  return Error::success();
}

Error PTXDevice::encodeTensorMap(void *Address, const SE_TensorLayout &Layout,
                                 SE_TensorMap &Map) {
  Map = llvm::bit_cast<SE_TensorMap>(TensorMap::encode(Address, Layout));
  return Error::success();
}

Expected<void *> PTXDevice::allocate(SE_ObjectKind Kind, size_t Bytes) {
  // A tensor store fills up the 16 bytes in which its tensor ends.
  const size_t Padded = std::max<size_t>(Bytes, llvm::alignTo(Bytes, 16));
  return track(CPUDevice::allocate(Kind, Padded), Bytes);
}

Expected<void *> PTXDevice::registerHostMemory(void *Address, size_t Bytes) {
  return track(Address, Bytes);
}

Expected<void *> PTXDevice::borrow(const SE_Native &Native) {
  return track(CPUDevice::borrow(Native), Native.Bytes);
}

void PTXDevice::destroy(SE_ObjectKind Kind, void *Handle) {
  if (Kind == SE_OBJECT_MODULE)
    return delete static_cast<LoadedModule *>(Handle);
  if (Options.emitsChecks() && Kind != SE_OBJECT_STREAM &&
      Kind != SE_OBJECT_EVENT)
    removeGlobalRange(Handle);
  CPUDevice::destroy(Kind, Handle);
}

Error PTXDevice::loadModule(const SE_Image &Image, SE_ModuleInfo &Info) {
  auto M = std::make_unique<LoadedModule>();
  M->Image = Image;
  llvm::StringRef Source(static_cast<const char *>(Image.Data), Image.Bytes);
  if (Options.FindsHazards) {
    M->Names.setListing(std::make_shared<Listing>(Source));
    Source = M->Names.getListing()->getText();
  }
  if (Error E = M->Names.load(Source))
    return E;
  const ptx::Module &Parsed = M->Names.getModule();
  // Any target and version will do, since each instruction is checked when a
  // kernel that uses it is taken.
  if (Parsed.AddressBits != 64)
    return unsupported("ptx-cpu needs .address_size 64");
  ptx::describeKernels(Parsed, M->Table);
  M->Table.list(Info);
  Info.Flags = M->Names.canReset() ? SE_MODULE_REUSABLE : 0;
  Info.Handle = M.release();
  return Error::success();
}

Error PTXDevice::resetModule(void *Module) {
  static_cast<LoadedModule *>(Module)->Names.reset();
  return Error::success();
}

Error PTXDevice::getKernel(void *Module, const char *Name,
                           SE_KernelInfo &Info) {
  LoadedModule &M = *static_cast<LoadedModule *>(Module);
  const Symbols::Function *F = M.Names.findFunction(Name);
  const SE_KernelInfo *Signature = M.Table.find(Name);
  if (!F || !F->Declaration->IsEntry || !Signature)
    return invalidArgument(
        "'{0}' is also the name of something that is not a kernel", Name);
  // A kernel that is refused can still be listed.
  Info = *Signature;
  if (F->Declaration->BlocksAreClusters)
    return unsupported("'{0}' has .blocksareclusters, which ptx-cpu does not",
                       Name);
  Expected<std::unique_ptr<Kernel>> Made = prepareKernel(M.Names, *F, Options);
  if (!Made)
    return Made.takeError();
  const Program *Flat = &(*Made)->getProgram();
  if (Flat->DynamicSharedOffset > Properties.MaxSharedBytesPerBlock)
    return formatError(
        ErrorKind::CompileFailure,
        "'{0}' has {1} bytes of static shared memory, above the limit of {2}",
        Name, Flat->StaticSharedBytes, Properties.MaxSharedBytesPerBlock);
  Info.StaticSharedBytes = Flat->StaticSharedBytes;
  Info.LocalBytesPerThread = Flat->LocalBytes;
  Info.Handle = M.Kernels.emplace_back(std::move(*Made)).get();
  return Error::success();
}

/// Resident blocks take turns on the CPU, so any number would fit. This gives
/// what a GPU's multiprocessor holds, so that grids are sized alike on both.
Expected<uint32_t> PTXDevice::getOccupancy(void *Handle, uint32_t Threads,
                                           size_t SharedBytes) {
  SharedBytes += static_cast<Kernel *>(Handle)->getProgram().StaticSharedBytes;
  return std::min<size_t>(
      {32, 2048 / llvm::alignTo(Threads, WarpSize),
       Properties.MaxSharedBytesPerBlock / std::max<size_t>(SharedBytes, 1)});
}

/// A cluster runs on one core, so there is room for one if a block fits.
Expected<uint32_t> PTXDevice::getClusterOccupancy(const SE_Launch &Launch) {
  if (Error E = checkCluster(Launch))
    return E;
  Expected<uint32_t> Blocks = getOccupancy(
      Launch.Kernel, getVolume(Launch.Block), Launch.Arguments->SharedBytes);
  if (!Blocks || !*Blocks)
    return Blocks;
  return std::max<uint64_t>(uint64_t{*Blocks} * Properties.MultiprocessorCount /
                                getVolume(Launch.Grid),
                            1);
}

Error PTXDevice::launch(void *Stream, const SE_Launch &Launch) {
  Kernel &Source = *static_cast<Kernel *>(Launch.Kernel);
  Expected<const CompiledKernel *> Compiled = getCode(Launch);
  if (!Compiled)
    return Compiled.takeError();
  std::unique_ptr<CheckRequest> Check = prepareCheck(Stream, Launch);
  return static_cast<cpu::WorkQueue *>(Stream)->emplace(
      QueuedLaunch::getStorage(Source), [&](char *Storage) {
        return [this, Name = Source.getName(),
                Queued = QueuedLaunch(Source, **Compiled, Launch, Storage,
                                      std::move(Check))] {
          const Watchdog::Watch Timed(Timer, Name);
          if (!isLost())
            Queued.run(getLostFlag(),
                       [this](const std::string &Cause) { lose(Cause); });
        };
      });
}

Error PTXDevice::checkCommand(const SE_Command &Command) {
  return Command.Launch ? getCode(*Command.Launch).takeError()
                        : Error::success();
}

Error PTXDevice::getVariable(void *Module, const char *Name,
                             SE_Memory &Memory) {
  const Symbols &Names = static_cast<LoadedModule *>(Module)->Names;
  if (Error E = ptx::findVariable(Names.getModule(), Name).takeError())
    return E;
  const ptx::NamedVariable V = Names.getModule().findVariable(Name);
  if (Error E = Names.getFaults().check(V.Declaration))
    return E;
  char *Start = Names.getMemory(*V.Declaration);
  if (!Start)
    return invalidArgument("the module does not define '{0}'", Name);
  Memory = {Start + V.getOffset(), 0, V.Declaration->getBytes()};
  return track(Memory.Handle, Memory.Bytes).takeError();
}

/// Exports the PTX itself, since compiled code suits only this processor.
Error PTXDevice::exportModule(void *Module, SE_Image &Image) {
  Image = static_cast<LoadedModule *>(Module)->Image;
  return Error::success();
}

Expected<void *> PTXDevice::track(Expected<void *> Memory, size_t Bytes) const {
  if (Memory && Options.emitsChecks())
    addGlobalRange(*Memory, Bytes);
  return Memory;
}

} // namespace streamexecutor::ptxcpu
