//===- NativeWatch.h - Noticing work on a native stream ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_NATIVEWATCH_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_NATIVEWATCH_H

#include "platforms/cuda/Context.h"

#include <atomic>
#include <mutex>

namespace streamexecutor::cuda {

/// No call of the driver's tells whether a stream has been given work. So this
/// captures the stream, and looks whether the graph is empty. The capture stops
/// for as long as the platform itself uses the stream.
class NativeWatch {
public:
  explicit NativeWatch(CUstream Handle) : Handle(Handle) {}

  /// Spans one of the platform's own uses.
  class Pause {
  public:
    explicit Pause(NativeWatch &Watch) : Watch(Watch) {
      ++Watch.Pauses;
      if (LLVM_UNLIKELY(Watch.IsArmed))
        Watch.update();
    }
    Pause(const Pause &) = delete;
    Pause &operator=(const Pause &) = delete;
    ~Pause() {
      if (--Watch.Pauses == 0 && LLVM_UNLIKELY(Watch.IsArmed))
        Watch.update();
    }

  private:
    NativeWatch &Watch;
  };

  /// If this is false under the stream's SubmissionLock, no Pause is needed.
  bool isArmed() const { return IsArmed.load(std::memory_order_relaxed); }

  /// These two pair up. Nothing is captured unless one of the open watches was
  /// begun with a context, which takes the SubmissionLock held exclusively.
  void begin(CUcontext ToArm);
  Expected<bool> end();

private:
  /// Starts or stops the capture, as is due.
  void update();
  /// \name With Mutex held
  /// @{
  void start();
  void stop();
  /// @}

  const CUstream Handle;
  std::atomic<unsigned> Pauses{0};
  std::atomic<bool> IsArmed{false};

  std::mutex Mutex;
  /// The rest is guarded by Mutex.
  CUcontext Context = nullptr;
  unsigned Watches = 0;
  bool IsCapturing = false, HasFoundWork = false;
  /// What kept the driver from telling whether there was work.
  CUresult Failure = CUDA_SUCCESS;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_NATIVEWATCH_H
