//===- HostDevice.cpp - Running C++ kernels on the CPU --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/host/HostDevice.h"
#include "CPU/Grid.h"
#include "CPU/WorkQueue.h"
#include "Support/Environment.h"
#include "Support/HostKernels.h"
#include "Support/SimpleDriver.h"
#include "Support/Structs.h"
#include "Support/ThreadPool.h"
#include "llvm/ADT/SmallVector.h"

#include <algorithm>
#include <cstring>

namespace streamexecutor::host {
namespace {

/// A module holds one kernel, and is that kernel's handle too.
struct HostModule {
  SE_HostKernel Kernel;
  SE_ImageFormat Format;
};

/// A queued launch. Its storage holds an address and a size for each argument,
/// and then a copy of each argument that is not shared memory.
class HostLaunch {
public:
  static cpu::TaskList::Storage getStorage(const SE_Arguments &Arguments) {
    cpu::TaskList::Storage Needed = {getTableBytes(Arguments),
                                     llvm::Align::Of<size_t>()};
    for (size_t I = 0; I < Arguments.Count; ++I) {
      const cpu::TaskList::Storage Copy = getStorage(Arguments, I);
      Needed.Bytes = llvm::alignTo(Needed.Bytes, Copy.Alignment) + Copy.Bytes;
      Needed.Alignment = std::max(Needed.Alignment, Copy.Alignment);
    }
    return Needed;
  }

  HostLaunch(const SE_Launch &Launch, char *Storage)
      : Module(*static_cast<const HostModule *>(Launch.Kernel)),
        Shape(makeStruct<SE_Block>()), Count(Launch.Arguments->Count),
        SharedBytes(Launch.Arguments->SharedBytes),
        Addresses(reinterpret_cast<const void **>(Storage)),
        Sizes(reinterpret_cast<size_t *>(Addresses + Count)) {
    std::copy_n(Launch.Grid, 3, Shape.Grid);
    std::copy_n(Launch.Block, 3, Shape.Block);
    const SE_Arguments &Arguments = *Launch.Arguments;
    size_t Offset = getTableBytes(Arguments);
    for (size_t I = 0; I < Count; ++I) {
      const cpu::TaskList::Storage Copy = getStorage(Arguments, I);
      Offset = llvm::alignTo(Offset, Copy.Alignment);
      Sizes[I] = Arguments.Sizes[I];
      Addresses[I] = Arguments.Types[I] == SE_ARGUMENT_SHARED_MEMORY
                         ? nullptr
                         : std::memcpy(Storage + Offset, Arguments.Addresses[I],
                                       Copy.Bytes);
      Offset += Copy.Bytes;
    }
  }

  /// Calls \p Fail, on any thread, if blocks cannot be run.
  void run(llvm::function_ref<void(const char *Cause)> Fail) const {
    if (Module.Format == SE_IMAGE_HOST_FUNCTION)
      return Module.Kernel.Run(Module.Kernel.Context, &Shape, Addresses);
    ThreadPool::get().forEachRange(getVolume(Shape.Grid), [&](uint64_t Begin,
                                                              uint64_t End) {
      char *Scratch =
          SharedBytes ? cpu::getThreadScratch(SharedBytes) : nullptr;
      if (SharedBytes && !Scratch)
        return Fail("there is too little memory for a block's shared memory");
      runBlocks(Begin, End, Scratch);
    });
  }

private:
  static size_t getTableBytes(const SE_Arguments &Arguments) {
    return Arguments.Count * (sizeof(void *) + sizeof(size_t));
  }

  /// What the copy of one argument needs.
  static cpu::TaskList::Storage getStorage(const SE_Arguments &Arguments,
                                           size_t Index) {
    if (Arguments.Types[Index] == SE_ARGUMENT_SHARED_MEMORY)
      return {};
    if (Arguments.Types[Index] == SE_ARGUMENT_GLOBAL_MEMORY)
      return {sizeof(SE_Memory), llvm::Align::Of<SE_Memory>()};
    const size_t Bytes = Arguments.Sizes[Index];
    return {Bytes, llvm::assumeAligned(getAlignmentForSize(Bytes))};
  }

  void runBlocks(uint64_t Begin, uint64_t End, char *Scratch) const {
    llvm::SmallVector<const void *, 16> Arguments(Addresses, Addresses + Count);
    llvm::SmallVector<SE_Memory, 16> Shared(Count);
    for (size_t I = 0; I < Count; ++I) {
      if (Arguments[I])
        continue;
      Shared[I] = {Scratch, 0, Sizes[I]};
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
  size_t *Sizes;
};

} // namespace

HostDevice::HostDevice(uint32_t Ordinal) : CPUDevice("host", Ordinal) {
  Properties.ImageFormats = SE_IMAGE_HOST_KERNEL | SE_IMAGE_HOST_FUNCTION;
}

Error HostDevice::loadModule(const SE_Image &Image, SE_ModuleInfo &Info) {
  auto *Module = new HostModule{*static_cast<const SE_HostKernel *>(Image.Data),
                                Image.Format};
  Info.Handle = Module;
  Info.KernelNames = &Module->Kernel.Name;
  Info.KernelCount = 1;
  return Error::success();
}

Error HostDevice::getKernel(void *Module, const char *, SE_KernelInfo &Info) {
  const auto &Host = *static_cast<const HostModule *>(Module);
  Info.Handle = Module;
  describeHostKernel(Host.Kernel, Host.Format, Info);
  return Error::success();
}

void HostDevice::destroy(SE_ObjectKind Kind, void *Handle) {
  if (Kind == SE_OBJECT_MODULE)
    delete static_cast<HostModule *>(Handle);
  else
    CPUDevice::destroy(Kind, Handle);
}

Error HostDevice::launch(void *Stream, const SE_Launch &Launch) {
  return static_cast<cpu::WorkQueue *>(Stream)->emplace(
      HostLaunch::getStorage(*Launch.Arguments), [&](char *Storage) {
        return [this, Queued = HostLaunch(Launch, Storage)] {
          if (!isLost())
            Queued.run([this](const char *Cause) { lose(Cause); });
        };
      });
}

Expected<std::unique_ptr<PlatformDriver>> openDriver() {
  Expected<uint64_t> Count = getNumberSetting("SE_HOST_DEVICES", 1, 1, 1024);
  if (!Count)
    return Count.takeError();
  return makeSimpleDriver(
      *Count, [](size_t Index) { return std::make_unique<HostDevice>(Index); });
}

} // namespace streamexecutor::host
