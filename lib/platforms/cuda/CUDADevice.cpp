//===- CUDADevice.cpp - One context on one GPU ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/CUDADevice.h"
#include "platforms/cuda/Graph.h"
#include "platforms/cuda/KnownRange.h"
#include "platforms/cuda/Module.h"
#include "platforms/cuda/Pins.h"
#include "platforms/cuda/Properties.h"
#include "platforms/cuda/TensorMap.h"
#include "platforms/cuda/Transfers.h"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <shared_mutex>

namespace streamexecutor::cuda {

static std::shared_lock<SubmissionLock> beginSubmission(void *Handle) {
  return std::shared_lock(unwrap<Stream>(Handle).getLock());
}

static NativeWatch::Pause pauseWatch(void *Handle) {
  return NativeWatch::Pause(unwrap<Stream>(Handle).getWatch());
}

/// Makes a T, and gives it out if `Start(T &)` succeeds.
template <typename T, typename F, typename... Ts>
static Expected<void *> create(CUcontext Context, F Start,
                               const Ts &...Arguments) {
  return inContext(Context, [&]() -> Expected<void *> {
    auto Object = std::make_unique<T>(Arguments...);
    if (Error E = Start(*Object))
      return E;
    return Object.release();
  });
}

template <typename F> Error CUDADevice::onStream(void *Handle, F Body) {
  const auto Unwatched = pauseWatch(Handle);
  return inContext(Context, [&] {
    const auto &S = unwrap<Stream>(Handle);
    if (Error E = S.checkUsable())
      return E;
    return Body(S.get());
  });
}

Expected<std::unique_ptr<PlatformDevice>> CUDADevice::open(CUdevice Device,
                                                           CUcontext Borrowed) {
  Expected<DeviceDescription> Description = describeDevice(Device);
  if (!Description)
    return Description.takeError();
  std::unique_ptr<CUDADevice> Self(new CUDADevice);
  if (!Borrowed)
    if (Error E = Self->Primary.retain(Device))
      return E;
  Self->Context = Borrowed ? Borrowed : Self->Primary.get();
  Self->Properties = Description->Properties;
  if (!Description->ReachesPageableMemory)
    Self->Bounce.emplace();
  Self->OtherGPUs.emplace(Device, Self->Context);
  Self->Unloads.emplace(Self->Context);
  if (Error E = Self->IdleStreams.open(Self->Context))
    return E;
  if (Error E = inContext(Self->Context, [&] {
        return Heap::openOnDevice(Device, Description->HasPools)
            .moveInto(Self->DeviceHeap);
      }))
    return E;
  return Self;
}

CUDADevice::~CUDADevice() {
  if (!Context)
    return;
  const ContextScope Scope(Context);
  Bounce.reset();
  IdleStreams.close();
  ForCaptures.close();
  Conditions.close();
  Scatter.close();
  ManagedHeap.reset();
  HostHeap.reset();
  DeviceHeap.reset();
}

Expected<void *> CUDADevice::allocate(SE_ObjectKind Kind, size_t Bytes) {
  // The driver would promise any amount, and run out when it is touched.
  if (Kind == SE_OBJECT_MANAGED_MEMORY && Bytes > Properties.TotalMemoryBytes)
    return formatError(ErrorKind::OutOfMemory, "the device has only {0} bytes",
                       Properties.TotalMemoryBytes);
  return inContext(Context, [&]() -> Expected<void *> {
    if (Kind == SE_OBJECT_MANAGED_MEMORY)
      return ManagedHeap->allocate(Bytes);
    if (Kind != SE_OBJECT_DEVICE_MEMORY)
      return HostHeap->allocate(Bytes);
    void *Address = nullptr;
    Error Result = DeviceHeap->allocate(Bytes).moveInto(Address);
    if (!Result)
      return Address;
    if (!hasKind(Result, ErrorKind::OutOfMemory) ||
        !Unloads->waitForVariables())
      return Result;
    consumeError(std::move(Result));
    return DeviceHeap->allocate(Bytes);
  });
}

Expected<uint64_t> CUDADevice::getFreeMemory() {
  return inContext(Context, [&]() -> Expected<uint64_t> {
    size_t Free = 0, Total = 0;
    if (Error E = Driver.cuMemGetInfo(&Free, &Total))
      return E;
    Expected<uint64_t> Unused = DeviceHeap->getUnusedBytes();
    if (!Unused)
      return Unused.takeError();
    return std::min<uint64_t>(Free + *Unused, Total);
  });
}

Expected<void *> CUDADevice::registerHostMemory(void *Address, size_t Bytes) {
  return inContext(Context, [&] { return pin(Address, Bytes); });
}

bool CUDADevice::isPinned(const void *Address) {
  const auto Known = llvm::expectedToOptional(
      inContext(Context, [&] { return findRange(Address); }));
  return Known && Known->Bytes;
}

Expected<bool> CUDADevice::isDeviceAddress(const void *Address, size_t Bytes) {
  Expected<KnownRange> Known =
      inContext(Context, [&] { return findRange(Address); });
  if (!Known)
    return Known.takeError();
  if (Known->Ordinal < 0 && !Known->IsManaged)
    return false;
  if (Error E = checkClaim(*Known, Address, Bytes,
                           static_cast<int>(Properties.Ordinal)))
    return E;
  return true;
}

Expected<void *> CUDADevice::createStream() {
  return createStreamWithPriority(0);
}

Expected<void *> CUDADevice::createStreamWithPriority(int32_t Priority) {
  Priority = IdleStreams.clamp(Priority);
  Expected<OwnedStream> Taken = IdleStreams.take(Priority);
  if (!Taken)
    return Taken.takeError();
  auto *S = new Stream(std::move(*Taken), Priority);
  Streams.insert(*S);
  return S;
}

void CUDADevice::destroyStream(Stream *S) {
  Streams.erase(*S);
  std::optional<ContextScope> Scope;
  if (OwnedStream Reusable = S->takeIfReusable())
    IdleStreams.give(std::move(Reusable), S->getPriority());
  else
    Scope.emplace(Context);
  delete S;
}

Expected<void *> CUDADevice::createEvent(uint32_t Flags) {
  return create<Event>(Context, [&](Event &E) { return E.create(Flags); });
}

Error CUDADevice::loadModule(const SE_Image &Image, SE_ModuleInfo &Info) {
  return loadModuleWithOptions(Image, makeStruct<SE_LoadOptions>(), Info);
}

Error CUDADevice::loadModuleWithOptions(const SE_Image &Image,
                                        const SE_LoadOptions &Options,
                                        SE_ModuleInfo &Info) {
  // A load waits for the whole context anyway, so whatever has been put off for
  // fear of that wait is finished first, and cannot pile up.
  if (Image.Format != SE_IMAGE_NATIVE_KERNEL) {
    Unloads->waitForAll();
    const ContextScope Scope(Context);
    HostHeap->trim();
    ManagedHeap->trim();
  }
  return create<Module>(
             Context, [&](Module &M) { return M.load(IdleStreams, Info); },
             Context, Properties, Image, Options)
      .moveInto(Info.Handle);
}

Error CUDADevice::resetModule(void *Handle) {
  return inContext(Context, [&] {
    return unwrap<Module>(Handle).reset(IdleStreams, Scatter);
  });
}

Error CUDADevice::encodeTensorMap(void *Address, const SE_TensorLayout &Layout,
                                  SE_TensorMap &Map) {
  return inContext(Context,
                   [&] { return encodeInDriver(Address, Layout, Map); });
}

Error CUDADevice::getKernel(void *Handle, const char *Name,
                            SE_KernelInfo &Info) {
  return inContext(
      Context, [&] { return unwrap<Module>(Handle).getKernel(Name, Info); });
}

Expected<uint32_t> CUDADevice::getOccupancy(void *Kernel, uint32_t Threads,
                                            size_t SharedBytes) {
  // Above the function's limit, the driver would answer zero.
  auto &F = unwrap<Function>(Kernel);
  if (Error E = F.allow(SharedBytes))
    return E;
  int Blocks = 0;
  if (Error E = inContext(Context, [&] {
        return Driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(
            &Blocks, F.get(), static_cast<int>(Threads), SharedBytes);
      }))
    return E;
  return Blocks;
}

Expected<uint32_t> CUDADevice::getClusterOccupancy(const SE_Launch &Launch) {
  return unwrap<Function>(Launch.Kernel).getClusterOccupancy(Launch);
}

void CUDADevice::trimIfIdle() {
  for (Heap *Each : {HostHeap.get(), ManagedHeap.get()})
    if (LLVM_UNLIKELY(Each->hasSurplus()) && Streams.areAllKnownIdle())
      Each->trim();
}

void CUDADevice::destroy(SE_ObjectKind Kind, void *Handle) {
  if (Kind == SE_OBJECT_STREAM)
    return destroyStream(&unwrap<Stream>(Handle));
  const ContextScope Scope(Context);
  switch (Kind) {
  case SE_OBJECT_DEVICE_MEMORY:
    // Only a device without pools has a surplus. Others may need that memory,
    // so it goes back even at the price of a wait.
    DeviceHeap->free(Handle);
    return DeviceHeap->trim();
  case SE_OBJECT_HOST_MEMORY:
    HostHeap->free(Handle);
    return trimIfIdle();
  case SE_OBJECT_MANAGED_MEMORY:
    ManagedHeap->free(Handle);
    return trimIfIdle();
  case SE_OBJECT_REGISTRATION:
    return unpin(Handle);
  case SE_OBJECT_EVENT:
    return delete &unwrap<Event>(Handle);
  case SE_OBJECT_MODULE:
    unwrap<Module>(Handle).unload(*Unloads);
    return delete &unwrap<Module>(Handle);
  case SE_OBJECT_GRAPH:
    return delete &unwrap<Graph>(Handle);
  case SE_OBJECT_CAPTURE:
    return delete &unwrap<Capture>(Handle);
  default:
    return;
  }
}

Error CUDADevice::launchInContext(void *Handle, const SE_Launch &Launch,
                                  const CUlaunchConfig &Config,
                                  CUresult FirstTry) {
  const char *Name = Driver.cuLaunchKernelEx.Name;
  const bool LacksContext = FirstTry == CUDA_ERROR_INVALID_CONTEXT ||
                            FirstTry == CUDA_ERROR_INVALID_HANDLE;
  if (!LacksContext && FirstTry != NotTried &&
      FirstTry != CUDA_ERROR_INVALID_VALUE)
    return makeError(FirstTry, Name);

  return onStream(Handle, [&](CUstream) -> Error {
    CUresult Result = FirstTry == CUDA_ERROR_INVALID_VALUE
                          ? FirstTry
                          : launchKernel(Launch, Config);
    if (Result == CUDA_SUCCESS && LacksContext)
      LaunchNeedsContext = true;
    // The owner of a borrowed function may have lowered its limit.
    if (Result == CUDA_ERROR_INVALID_VALUE && Config.sharedMemBytes) {
      if (Error E =
              unwrap<Function>(Launch.Kernel).raiseLimit(Config.sharedMemBytes))
        return E;
      Result = launchKernel(Launch, Config);
    }
    if (Result == CUDA_ERROR_INVALID_HANDLE)
      return make_error(ErrorKind::DeviceMismatch,
                        "a borrowed kernel belongs to another context than the "
                        "stream, or one of them has been destroyed");
    return check(Result, Name);
  });
}

Error CUDADevice::copyOnDevice(void *Handle, const SE_Copy &Copy) {
  return onStream(Handle, [&](CUstream S) -> Error {
    Expected<std::optional<Route>> Ends = OtherGPUs->findRoute(Copy);
    if (!Ends)
      return Ends.takeError();
    // A peer copy would invalidate a capture. An ordinary one may be captured,
    // if the GPUs have peer access.
    Expected<bool> IsOrdinary =
        *Ends ? unwrap<Stream>(Handle).isCapturing() : true;
    if (!IsOrdinary)
      return IsOrdinary.takeError();
    const auto Submitting = beginSubmission(Handle);
    return *IsOrdinary ? submitCopy(S, Copy) : submitPeerCopy(S, Copy, **Ends);
  });
}

Error CUDADevice::copy(void *Handle, const SE_Copy &Copy) {
  if (Copy.Direction == SE_COPY_DEVICE_TO_DEVICE)
    return copyOnDevice(Handle, Copy);
  auto &On = unwrap<Stream>(Handle);
  const auto Unwatched = pauseWatch(Handle);
  if (Bounce && BounceBuffers::suits(Copy)) {
    const ContextScope Scope(Context);
    if (Error E = Scope.getStatus())
      return E;
    if (Bounce->tryDownload(On, Copy))
      return Error::success();
  }

  const auto Submitting = beginSubmission(Handle);
  // A small copy takes microseconds, so a call that is not needed would show.
  if (!On.isDefault() && isCurrent(Context))
    return submitCopy(On.get(), Copy);
  return onStream(Handle, [&](CUstream S) { return submitCopy(S, Copy); });
}

Error CUDADevice::fill(void *Handle, const SE_Fill &Fill) {
  const auto Submitting = beginSubmission(Handle);
  return onStream(Handle, [&](CUstream S) { return submitFill(S, Fill); });
}

Error CUDADevice::callback(void *Handle, const SE_Callback &Callback) {
  const auto Submitting = beginSubmission(Handle);
  return onStream(Handle, [&](CUstream S) {
    Error Result = Driver.cuLaunchHostFunc(S, Callback.Run, Callback.Context);
    unwrap<Stream>(Handle).noteCallback();
    return Result;
  });
}

Error CUDADevice::record(void *Handle, void *Target) {
  const auto Submitting = beginSubmission(Handle);
  const auto Unwatched = pauseWatch(Handle);
  auto &S = unwrap<Stream>(Handle);
  return S.noteWait(
      inContext(Context, [&] { return unwrap<Event>(Target).record(S); }));
}

Error CUDADevice::wait(void *Handle, void *Target) {
  const auto Submitting = beginSubmission(Handle);
  const auto Unwatched = pauseWatch(Handle);
  return inContext(Context, [&] {
    return unwrap<Event>(Target).makeWait(unwrap<Stream>(Handle));
  });
}

Error CUDADevice::synchronize(void *Handle) {
  auto &S = unwrap<Stream>(Handle);
  return S.noteWait(inContext(Context, [&] {
    Error Result = S.synchronize();
    trimIfIdle();
    return Result;
  }));
}

Expected<bool> CUDADevice::queryStream(void *Handle) {
  return inContext(Context, [&] { return unwrap<Stream>(Handle).query(); });
}

Expected<bool> CUDADevice::queryEvent(void *Handle, bool Block) {
  return inContext(Context, [&] {
    Expected<bool> IsDone = unwrap<Event>(Handle).query(Block);
    if (Block)
      trimIfIdle();
    return IsDone;
  });
}

Expected<double> CUDADevice::getElapsedMilliseconds(void *Start, void *End) {
  float Time = 0;
  if (Error E = inContext(Context, [&] {
        return Driver.cuEventElapsedTime(&Time, unwrap<Event>(Start).get(),
                                         unwrap<Event>(End).get());
      }))
    return E;
  return Time;
}

Expected<void *> CUDADevice::createGraph(llvm::ArrayRef<SE_Command> Commands) {
  // Each command but the first follows the one before.
  std::vector<uint32_t> Numbers(Commands.size() + 1);
  std::iota(Numbers.begin() + 1, Numbers.end(), 0);
  return createScheduledGraph({sizeof(SE_Schedule), Commands.data(),
                               Commands.size(), Numbers.data(),
                               Numbers.data() + 1, 0});
}

Expected<void *> CUDADevice::createScheduledGraph(const SE_Schedule &Work) {
  return create<Graph>(
      Context, [&](Graph &G) { return G.build(Work); },
      Graph::Environment{Context, Properties, *DeviceHeap, Streams,
                         Conditions});
}

Error CUDADevice::updateGraph(void *Handle, size_t Index,
                              const SE_Command &Command) {
  auto &Changed = unwrap<Graph>(Handle);
  if (Command.Launch)
    return Changed.updateLaunch(Index, *Command.Launch);
  return inContext(Context, [&] { return Changed.update(Index, Command); });
}

Error CUDADevice::launchGraph(void *Handle, void *Target) {
  return onStream(Handle, [&](CUstream) {
    auto &On = unwrap<Stream>(Handle);
    if (Error E = On.checkNotCapturing("launch a graph"))
      return E;
    return unwrap<Graph>(Target).launch(On);
  });
}

Expected<void *> CUDADevice::captureNative(void * /*Stream*/,
                                           const SE_NativeCall &Call,
                                           void *Earlier) {
  shareWithAllPeers();
  auto Record = [&](Capture &Work) { return Work.record(ForCaptures, Call); };
  if (!Earlier)
    return create<Capture>(Context, Record);
  if (Error E =
          inContext(Context, [&] { return Record(unwrap<Capture>(Earlier)); }))
    return E;
  return Earlier;
}

Error CUDADevice::launchCapture(void *Handle, void *Target) {
  return onStream(Handle, [&](CUstream S) {
    auto &On = unwrap<Stream>(Handle);
    if (Error E = On.checkNotCapturing("replay a native call"))
      return E;
    const std::lock_guard Alone(On.getLock());
    return unwrap<Capture>(Target).launch(S);
  });
}

void CUDADevice::beginWatch(void *Handle) {
  unwrap<Stream>(Handle).beginWatch(Context);
}

Expected<bool> CUDADevice::endWatch(void *Handle) {
  return unwrap<Stream>(Handle).getWatch().end();
}

Error CUDADevice::runNative(void *Handle, const SE_NativeCall &Call) {
  Expected<void *> Native = lend(SE_OBJECT_STREAM, Handle);
  if (!Native)
    return Native.takeError();
  return onStream(Handle, [&](CUstream) -> Error {
    Call.Run(Call.Context, *Native);
    return Error::success();
  });
}

Error CUDADevice::getVariable(void *Handle, const char *Name,
                              SE_Memory &Memory) {
  return inContext(Context, [&] {
    return unwrap<Module>(Handle).getVariable(Name, Memory);
  });
}

Error CUDADevice::exportModule(void *Handle, SE_Image &Image) {
  return inContext(Context,
                   [&] { return unwrap<Module>(Handle).exportBinary(Image); });
}

} // namespace streamexecutor::cuda
