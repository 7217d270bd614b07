//===- PTXDevice.cpp - The platform that runs PTX on the CPU --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Runtime/PTXDevice.h"
#include "CPU/CPUDevice.h"
#include "CPU/WorkQueue.h"
#include "PTX/Interface.h"
#include "Support/Errors.h"
#include "Support/SimpleDriver.h"
#include "Support/Structs.h"
#include "platforms/ptx-cpu/Checker/DeviceChecker.h"
#include "platforms/ptx-cpu/CodeGen/Host.h"
#include "platforms/ptx-cpu/Instructions/TensorMap.h"
#include "platforms/ptx-cpu/Runtime/Prepare.h"
#include "platforms/ptx-cpu/Runtime/QueuedLaunch.h"
#include "platforms/ptx-cpu/Runtime/Settings.h"
#include "platforms/ptx-cpu/Runtime/Watchdog.h"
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

class PTXDevice : public detail::CPUDevice {
public:
  explicit PTXDevice(Settings Options)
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

  /// Has a launch that runs for longer than \p Limit lose the device.
  Error limitLaunches(std::chrono::duration<double> Limit) {
    return Timer.start(Limit, [this, Limit](llvm::StringRef Name) {
      lose(
          llvm::formatv("kernel '{0}' was abandoned, as it ran for longer than "
                        "the {1} s of SE_PTX_CPU_TIMEOUT",
                        Name, llvm::format("%g", Limit.count())));
    });
  }

  Error abandonWork(const char *Cause) override {
    lose(Cause);
    return Error::success();
  }
  Error checkForLoss() override { return getFault(); }

  Error encodeTensorMap(void *Address, const SE_TensorLayout &Layout,
                        SE_TensorMap &Map) override {
    Map = llvm::bit_cast<SE_TensorMap>(TensorMap::encode(Address, Layout));
    return Error::success();
  }

  Expected<void *> allocate(SE_ObjectKind Kind, size_t Bytes) override {
    // A tensor store fills up the 16 bytes in which its tensor ends.
    const size_t Padded = std::max<size_t>(Bytes, llvm::alignTo(Bytes, 16));
    return track(CPUDevice::allocate(Kind, Padded), Bytes);
  }
  Expected<void *> registerHostMemory(void *Address, size_t Bytes) override {
    return track(Address, Bytes);
  }
  Expected<void *> borrow(const SE_Native &Native) override {
    return track(CPUDevice::borrow(Native), Native.Bytes);
  }

  void destroy(SE_ObjectKind Kind, void *Handle) override {
    if (Kind == SE_OBJECT_MODULE)
      return delete static_cast<LoadedModule *>(Handle);
    if (Options.emitsChecks() && Kind != SE_OBJECT_STREAM &&
        Kind != SE_OBJECT_EVENT)
      removeGlobalRange(Handle);
    CPUDevice::destroy(Kind, Handle);
  }

  Error loadModule(const SE_Image &Image, SE_ModuleInfo &Info) override {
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

  Error resetModule(void *Module) override {
    static_cast<LoadedModule *>(Module)->Names.reset();
    return Error::success();
  }

  Error getKernel(void *Module, const char *Name,
                  SE_KernelInfo &Info) override {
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
    Expected<std::unique_ptr<Kernel>> Made =
        prepareKernel(M.Names, *F, Options);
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
  Expected<uint32_t> getOccupancy(void *Handle, uint32_t Threads,
                                  size_t SharedBytes) override {
    SharedBytes +=
        static_cast<Kernel *>(Handle)->getProgram().StaticSharedBytes;
    return std::min<size_t>(
        {32, 2048 / llvm::alignTo(Threads, WarpSize),
         Properties.MaxSharedBytesPerBlock / std::max<size_t>(SharedBytes, 1)});
  }

  /// A cluster runs on one core, so there is room for one if a block fits.
  Expected<uint32_t> getClusterOccupancy(const SE_Launch &Launch) override {
    if (Error E = checkCluster(Launch))
      return E;
    Expected<uint32_t> Blocks = getOccupancy(
        Launch.Kernel, getVolume(Launch.Block), Launch.Arguments->SharedBytes);
    if (!Blocks || !*Blocks)
      return Blocks;
    return std::max<uint64_t>(uint64_t{*Blocks} *
                                  Properties.MultiprocessorCount /
                                  getVolume(Launch.Grid),
                              1);
  }

  Error launch(void *Stream, const SE_Launch &Launch) override {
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

  Error checkCommand(const SE_Command &Command) override {
    return Command.Launch ? getCode(*Command.Launch).takeError()
                          : Error::success();
  }

  Error getVariable(void *Module, const char *Name,
                    SE_Memory &Memory) override {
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
  Error exportModule(void *Module, SE_Image &Image) override {
    Image = static_cast<LoadedModule *>(Module)->Image;
    return Error::success();
  }

private:
  virtual std::unique_ptr<CheckRequest>
  prepareCheck(void * /*Stream*/, const SE_Launch & /*Launch*/) {
    return nullptr;
  }

  /// The core has checked all that does not depend on these two directives.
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

  Expected<void *> track(Expected<void *> Memory, size_t Bytes) const {
    if (Memory && Options.emitsChecks())
      addGlobalRange(*Memory, Bytes);
    return Memory;
  }

  const Settings Options;
  Watchdog Timer;
};

/// The device with SE_CHECK, which shows all of its work to a DeviceChecker.
class CheckingDevice final : public PTXDevice {
public:
  explicit CheckingDevice(Settings Options)
      : PTXDevice(Options), Checker(Options.IsStrict) {
    Properties.Capabilities |= SE_CAPABILITY_CHECKS;
    if (Options.Major >= 9)
      Properties.Capabilities |= SE_CAPABILITY_PROGRAMMATIC_LAUNCH;
  }

  void setCheck(const SE_Check *Check) override {
    DeviceChecker::setCheck(Check);
  }
  void noteBuffer(const SE_BufferNote &Note) override {
    Checker.getHeap().noteBuffer(Note);
  }

  Expected<void *> allocate(SE_ObjectKind Kind, size_t Bytes) override {
    void *Made =
        Bytes > Properties.TotalMemoryBytes
            ? nullptr
            : Checker.getHeap().allocate(Bytes, Kind == SE_OBJECT_DEVICE_MEMORY
                                                    ? HeapBlock::OnDevice
                                                    : HeapBlock::OnHost);
    if (!Made)
      return make_error(ErrorKind::OutOfMemory, "the system has too little");
    return Made;
  }

  void destroy(SE_ObjectKind Kind, void *Handle) override {
    if (Kind == SE_OBJECT_STREAM)
      Checker.separate(Handle);
    if (Kind == SE_OBJECT_DEVICE_MEMORY || Kind == SE_OBJECT_HOST_MEMORY ||
        Kind == SE_OBJECT_MANAGED_MEMORY)
      Checker.getHeap().free(Handle);
    else
      PTXDevice::destroy(Kind, Handle);
  }

  Error loadModule(const SE_Image &Image, SE_ModuleInfo &Info) override {
    Checker.noteModule({static_cast<const char *>(Image.Data), Image.Bytes});
    return PTXDevice::loadModule(Image, Info);
  }

  Error copy(void *Stream, const SE_Copy &Copy) override {
    if (Error E = PTXDevice::copy(Stream, Copy))
      return E;
    return follow(Stream, [this, Copy, Sink = DeviceChecker::getSink()] {
      Checker.finishCopy(Copy, Sink);
    });
  }

  Error fill(void *Stream, const SE_Fill &Fill) override {
    if (Error E = PTXDevice::fill(Stream, Fill))
      return E;
    return follow(Stream, [this, Filled = Fill.Destination] {
      Checker.finishFill(Filled);
    });
  }

  Error callback(void *Stream, const SE_Callback &Callback) override {
    Checker.separate(Stream);
    return PTXDevice::callback(Stream, Callback);
  }

  Error record(void *Stream, void *Event) override {
    if (!isFence(Event))
      Checker.separate(Stream);
    return PTXDevice::record(Stream, Event);
  }

  Error synchronize(void *Stream) override {
    Error Result = PTXDevice::synchronize(Stream);
    Checker.separate(Stream);
    return Result;
  }

private:
  std::unique_ptr<CheckRequest> prepareCheck(void *Stream,
                                             const SE_Launch &Launch) override {
    return Checker.addLaunch(Stream, Launch,
                             *static_cast<Kernel *>(Launch.Kernel)->getPlan());
  }

  /// Runs \p Finish after the command that has just been queued.
  template <typename F> Error follow(void *Stream, F Finish) {
    Checker.separate(Stream);
    return static_cast<cpu::WorkQueue *>(Stream)->push(
        [this, Finish] {
          if (!isLost())
            Finish();
        },
        cpu::WhenFull::Proceed);
  }

  DeviceChecker Checker;
};

} // namespace

Expected<std::unique_ptr<PlatformDriver>> createDriver() {
  Expected<Settings> Read = Settings::read();
  if (!Read)
    return Read.takeError();
  // LLVM starts here, and not in the time of the first kernel.
  Host::get();
  return makeSimpleDriver(
      1,
      [Options = *Read](size_t) -> Expected<std::unique_ptr<PlatformDevice>> {
        std::unique_ptr<PTXDevice> Device =
            Options.FindsHazards ? std::make_unique<CheckingDevice>(Options)
                                 : std::make_unique<PTXDevice>(Options);
        if (Options.Timeout.count() > 0)
          if (Error E = Device->limitLaunches(Options.Timeout))
            return E;
        return Device;
      });
}

} // namespace streamexecutor::ptxcpu
