//===- HostPlatformDevice.cpp - C++ kernels on the CPU --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "streamexecutor/platforms/host/HostPlatformDevice.h"
#include "CPU/Grid.h"
#include "CPU/WorkQueue.h"
#include "Support/Environment.h"
#include "Support/HostKernels.h"
#include "Support/SimpleDriver.h"
#include "Support/ThreadPool.h"
#include <cstring>

namespace streamexecutor::host {
namespace {

/// A module holds one kernel, and is that kernel's handle too.
struct HostModule {
  SE_HostKernel Kernel;
  SE_ImageFormat Format;
};

/// A queued launch, whose arguments lie in the queue's arena.
class HostLaunch {
public:
  HostLaunch(const SE_Launch &Launch, cpu::TaskArena &Arena)
      : Module(*static_cast<const HostModule *>(Launch.Kernel)),
        Shape(makeStruct<SE_Block>()), Count(Launch.Arguments->Count),
        SharedBytes(Launch.Arguments->SharedBytes),
        Addresses(Arena.Allocate<const void *>(Count + 1)) {
    std::copy_n(Launch.Grid, 3, Shape.Grid);
    std::copy_n(Launch.Block, 3, Shape.Block);
    const SE_Arguments &Arguments = *Launch.Arguments;
    for (size_t I = 0; I < Count; ++I) {
      const size_t Bytes = Arguments.Types[I] == SE_ARGUMENT_GLOBAL_MEMORY
                               ? sizeof(SE_Memory)
                               : Arguments.Sizes[I];
      Addresses[I] =
          Arguments.Types[I] == SE_ARGUMENT_SHARED_MEMORY
              ? nullptr
              : std::memcpy(Arena.Allocate(Bytes, getAlignmentForSize(Bytes)),
                            Arguments.Addresses[I], Bytes);
    }
    if (SharedBytes)
      Sizes = llvm::ArrayRef<size_t>(Arguments.Sizes, Count).copy(Arena).data();
  }

  void operator()() const {
    if (Module.Format == SE_IMAGE_HOST_FUNCTION)
      return Module.Kernel.Run(Module.Kernel.Context, &Shape, Addresses);
    ThreadPool::get().forEachRange(
        getVolume(Shape.Grid),
        [this](uint64_t Begin, uint64_t End) { runBlocks(Begin, End); });
  }

private:
  void runBlocks(uint64_t Begin, uint64_t End) const {
    llvm::SmallVector<const void *, 16> Arguments(Addresses, Addresses + Count);
    llvm::SmallVector<SE_Memory, 16> Shared(Count);
    char *Scratch = SharedBytes ? cpu::getThreadScratch(SharedBytes) : nullptr;
    for (size_t I = 0; I < Count; ++I) {
      if (Arguments[I])
        continue;
      Shared[I] = {Scratch, 0, Sizes ? Sizes[I] : 0};
      Arguments[I] = &Shared[I];
      Scratch += Shared[I].Bytes;
    }

    SE_Block Block = Shape;
    cpu::setBlockIndex(Block.Index, Block.Grid, Begin);
    for (; Begin != End; ++Begin) {
      Module.Kernel.Run(Module.Kernel.Context, &Block, Arguments.data());
      cpu::advanceBlockIndex(Block.Index, Block.Grid);
    }
  }

  const HostModule &Module;
  SE_Block Shape;
  size_t Count;
  size_t SharedBytes;
  /// Null for a shared argument.
  const void **Addresses;
  /// Null unless there are shared bytes.
  const size_t *Sizes = nullptr;
};

} // namespace

HostPlatformDevice::HostPlatformDevice(uint32_t Ordinal)
    : CPUDevice("host", Ordinal) {
  Properties.ImageFormats = SE_IMAGE_HOST_KERNEL | SE_IMAGE_HOST_FUNCTION;
}

Error HostPlatformDevice::loadModule(const SE_Image &Image,
                                     SE_ModuleInfo &Info) {
  auto *Module = new HostModule{*static_cast<const SE_HostKernel *>(Image.Data),
                                Image.Format};
  Info.Handle = Module;
  Info.KernelNames = &Module->Kernel.Name;
  Info.KernelCount = 1;
  return Error::success();
}

Error HostPlatformDevice::getKernel(void *Module, const char *,
                                    SE_KernelInfo &Info) {
  const auto &Host = *static_cast<const HostModule *>(Module);
  Info.Handle = Module;
  describeHostKernel(Host.Kernel, Host.Format, Info);
  return Error::success();
}

void HostPlatformDevice::destroy(SE_ObjectKind Kind, void *Handle) {
  if (Kind == SE_OBJECT_MODULE)
    delete static_cast<HostModule *>(Handle);
  else
    CPUDevice::destroy(Kind, Handle);
}

Error HostPlatformDevice::launch(void *Stream, const SE_Launch &Launch) {
  static_cast<cpu::WorkQueue *>(Stream)->pushWithArena(
      [&](cpu::TaskArena &Arena) { return HostLaunch(Launch, Arena); });
  return Error::success();
}

Expected<std::unique_ptr<PlatformDriver>> createDriver() {
  Expected<uint64_t> Count = getNumberSetting("SE_HOST_DEVICES", 1, 1, 1024);
  if (!Count)
    return Count.takeError();
  return makeSimpleDriver(*Count, [](size_t Index) {
    return std::make_unique<HostPlatformDevice>(Index);
  });
}

} // namespace streamexecutor::host
