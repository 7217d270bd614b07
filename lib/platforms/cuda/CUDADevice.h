//===- CUDADevice.h - One context on one GPU --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_CUDADEVICE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_CUDADEVICE_H

#include "platforms/cuda/AttributeList.h"
#include "platforms/cuda/BounceBuffers.h"
#include "platforms/cuda/Capture.h"
#include "platforms/cuda/ConditionKernel.h"
#include "platforms/cuda/Context.h"
#include "platforms/cuda/Function.h"
#include "platforms/cuda/Heap.h"
#include "platforms/cuda/Peers.h"
#include "platforms/cuda/ScatterKernel.h"
#include "platforms/cuda/Stream.h"
#include "platforms/cuda/StreamPool.h"
#include "platforms/cuda/StreamSet.h"
#include "platforms/cuda/Unloader.h"
#include "streamexecutor/PlatformDevice.h"
#include <atomic>
#include <memory>
#include <optional>
#include <shared_mutex>

namespace streamexecutor::cuda {

/// The object behind one of this platform's handles.
template <typename T> T &unwrap(void *Handle) {
  return *static_cast<T *>(Handle);
}

class CUDADevice final : public PlatformDevice {
public:
  /// Uses \p Borrowed or, if that is null, the device's primary context.
  static Expected<std::unique_ptr<PlatformDevice>> open(CUdevice Device,
                                                        CUcontext Borrowed);
  ~CUDADevice() override;

  const SE_DeviceProperties &getProperties() const override {
    return Properties;
  }
  Expected<void *> allocate(SE_ObjectKind Kind, size_t Bytes) override;
  Expected<void *> registerHostMemory(void *Address, size_t Bytes) override;
  bool isPinned(const void *Address) override;
  Expected<void *> createStream() override;
  Expected<void *> createEvent(uint32_t Flags) override;
  Error loadModule(const SE_Image &Image, SE_ModuleInfo &Info) override;
  Error getKernel(void *Module, const char *Name, SE_KernelInfo &Info) override;
  Expected<uint32_t> getOccupancy(void *Kernel, uint32_t Threads,
                                  size_t SharedBytes) override;
  void destroy(SE_ObjectKind Kind, void *Handle) override;
  Error launch(void *Stream, const SE_Launch &Launch) override;
  Error copy(void *Stream, const SE_Copy &Copy) override;
  Error fill(void *Stream, const SE_Fill &Fill) override;
  Error callback(void *Stream, const SE_Callback &Callback) override;
  Error record(void *Stream, void *Event) override;
  Error wait(void *Stream, void *Event) override;
  Error synchronize(void *Stream) override;
  Expected<bool> queryEvent(void *Event, bool Block) override;
  Expected<double> getElapsedMilliseconds(void *Start, void *End) override;
  Expected<void *> createGraph(llvm::ArrayRef<SE_Command> Commands) override;
  Error updateGraph(void *Graph, size_t Index,
                    const SE_Command &Command) override;
  Error launchGraph(void *Stream, void *Graph) override;
  Error getVariable(void *Module, const char *Name, SE_Memory &Memory) override;
  Error exportModule(void *Module, SE_Image &Image) override;
  Expected<void *> borrow(const SE_Native &Native) override;
  Expected<void *> lend(SE_ObjectKind Kind, void *Handle) override;
  Error allowPeerAccess(void *PeerContext) override;
  Expected<void *> createStreamWithPriority(int32_t Priority) override;
  Expected<bool> queryStream(void *Stream) override;
  Expected<uint64_t> getFreeMemory() override;
  Expected<uint32_t> getClusterOccupancy(const SE_Launch &Launch) override;
  Expected<bool> isDeviceAddress(const void *Address, size_t Bytes) override;
  Error loadModuleWithOptions(const SE_Image &Image,
                              const SE_LoadOptions &Options,
                              SE_ModuleInfo &Info) override;
  Expected<void *> createScheduledGraph(const SE_Schedule &Work) override;
  Expected<void *> captureNative(void *Stream, const SE_NativeCall &Call,
                                 void *Earlier) override;
  Error launchCapture(void *Stream, void *Capture) override;
  void beginWatch(void *Stream) override;
  Expected<bool> endWatch(void *Stream) override;
  Error runNative(void *Stream, const SE_NativeCall &Call) override;
  Error resetModule(void *Module) override;
  Error encodeTensorMap(void *Address, const SE_TensorLayout &Layout,
                        SE_TensorMap &Map) override;

private:
  CUDADevice() = default;

  /// Calls \p Body on the CUstream, with the context current.
  template <typename F> Error onStream(void *Stream, F Body);
  static CUresult launchKernel(const SE_Launch &Launch,
                               const CUlaunchConfig &Config) {
    return Driver.cuLaunchKernelEx.Raw(
        &Config, unwrap<Function>(Launch.Kernel).get(),
        const_cast<void **>(Launch.Arguments->Parameters), nullptr);
  }
  /// Whether a default stream stands for this context's, and takes work. That
  /// is usual under PyTorch, and spares a launch the scope of a context.
  bool isReadyForLaunch(const Stream &Default) const {
    return isCurrent(Context) && !llvm::errorToBool(Default.checkUsable());
  }
  /// Stands for the result of a launch that has not been tried. The driver
  /// never gives it for a launch.
  static constexpr CUresult NotTried = CUDA_ERROR_NOT_READY;
  /// The slow end of launch(). \p FirstTry is what the driver gave with no
  /// context made current, or NotTried.
  Error launchInContext(void *Stream, const SE_Launch &Launch,
                        const CUlaunchConfig &Config, CUresult FirstTry);
  Error copyOnDevice(void *Stream, const SE_Copy &Copy);
  void destroyStream(Stream *S);
  void shareWithAllPeers();
  /// Gives back surplus pinned and managed memory, if that need not wait for
  /// any stream. Needs the context current.
  void trimIfIdle();

  PrimaryContext Primary;
  CUcontext Context = nullptr;
  /// Set once the driver has refused a launch for want of a current context.
  std::atomic<bool> LaunchNeedsContext{false};
  SE_DeviceProperties Properties = {};
  std::unique_ptr<Heap> DeviceHeap, HostHeap = Heap::openOnHost();
  std::unique_ptr<Heap> ManagedHeap = Heap::openManaged();
  StreamSet Streams;
  StreamPool IdleStreams;
  std::atomic<bool> IsSharedWithAllPeers{false};
  /// Absent where the driver's own way with pageable memory is better.
  std::optional<BounceBuffers> Bounce;
  std::optional<Peers> OtherGPUs;
  std::optional<Unloader> Unloads;
  CaptureStreams ForCaptures;
  ConditionKernel Conditions;
  ScatterKernel Scatter;
};

// An explicit stream knows its context, so the common launch is one driver
// call, whichever context the thread has. The platform's table inlines this.
LLVM_ATTRIBUTE_ALWAYS_INLINE Error CUDADevice::launch(void *Handle,
                                                      const SE_Launch &Launch) {
  auto &S = unwrap<Stream>(Handle);
  auto &Kernel = unwrap<Function>(Launch.Kernel);
  if (Error E = Kernel.prepare(Launch))
    return E;
  const Waiting Waits = Kernel.getWaiting();
  // A kernel that never waits for its predecessor would race with it, and so is
  // launched in order even if the program asks for overlap.
  const bool IsAsked =
      hasAttribute(Launch, SE_LAUNCH_PROGRAMMATIC) && Waits != Waiting::Never;
  if (LLVM_UNLIKELY(IsAsked) && Waits == Waiting::Maybe)
    S.noteLooseKernel();
  const std::shared_lock Submitting(S.getLock());
  AttributeList Attributes(
      Launch.Attributes, Waits == Waiting::Inserted
                             ? S.chooseOverlap(Launch, OverlapRule(Properties))
                             : IsAsked);
  const CUlaunchConfig Config = makeLaunchConfig(Launch, S.get(), Attributes);
  const CUresult Result =
      LLVM_UNLIKELY((S.isDefault() && !isReadyForLaunch(S)) ||
                    S.getWatch().isArmed() ||
                    LaunchNeedsContext.load(std::memory_order_relaxed))
          ? NotTried
          : launchKernel(Launch, Config);
  if (LLVM_LIKELY(Result == CUDA_SUCCESS))
    return Error::success();
  return launchInContext(Handle, Launch, Config, Result);
}

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_CUDADEVICE_H
