//===- Stream.h - Streams and events ----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// All of this needs the context current. A stream's other users may capture it
/// at any time, so whatever would invalidate a capture is refused first.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_STREAM_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_STREAM_H

#include "platforms/cuda/NativeWatch.h"
#include "platforms/cuda/OverlapRule.h"
#include "platforms/cuda/SubmissionLock.h"
#include <atomic>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

namespace streamexecutor::cuda {

class Stream {
public:
  /// Owns \p Own, which was created with \p Priority. This needs no context.
  Stream(OwnedStream Own, int Priority)
      : Handle(Own.get()), Created(std::move(Own)), Priority(Priority) {}
  /// Borrows \p Handle.
  explicit Stream(CUstream Handle)
      : Handle(Handle), BornInCapture(getCaptureId()) {}
  /// Waits for the stream's work, if the last wait or fence on it failed.
  ~Stream();

  CUstream get() const { return Handle; }
  int getPriority() const { return Priority; }

  /// Gives up the driver's stream if it is fit for reuse: it is ours, no one
  /// else can name it or capture it, and its last wait succeeded. Neither this
  /// nor, if it gives a stream, the destructor needs a context.
  OwnedStream takeIfReusable() {
    return MayBeCaptured || MayHaveWork ? OwnedStream() : std::move(Created);
  }

  CUstream lend() {
    allowCapture();
    return Handle;
  }

  SubmissionLock &getLock() { return Submissions; }
  NativeWatch &getWatch() { return Watch; }
  /// Begins a watch, which is armed if others have a handle that can be
  /// captured.
  void beginWatch(CUcontext Context);

  /// Precedes a programmatic launch of a kernel that may exit without waiting.
  /// A wait for such a kernel is not a wait for all that came before it, so
  /// from then on no launch here overlaps unasked.
  void noteLooseKernel() {
    if (HasLooseKernels)
      return;
    const std::lock_guard Alone(Submissions);
    HasLooseKernels = true;
  }
  /// Whether to overlap the launch of a kernel that waits first. The caller
  /// shares the lock.
  bool chooseOverlap(const SE_Launch &Launch, OverlapRule Rule) {
    const uint32_t Earlier = Triggering.load(std::memory_order_relaxed);
    Triggering.store(Rule.countTriggering(Launch), std::memory_order_relaxed);
    return !HasLooseKernels && Rule.suits(Launch) &&
           Rule.fitsBeside(Launch, Earlier);
  }

  /// Follows each submission of a callback.
  void noteCallback() { ++Callbacks; }
  /// Whether a callback may be holding up the stream, for as long as it likes.
  bool mayBeBlocked() { return CallbacksDone != Callbacks && !isKnownIdle(); }

  /// Notes that the stream may be captured, or drawn into a capture.
  void allowCapture();
  /// False if the stream has work, or if it may be captured, since the question
  /// would then invalidate the capture.
  bool isKnownIdle();

  /// Whether the handle means a stream only in the current context.
  bool isDefault() const {
    return !Handle || Handle == CU_STREAM_LEGACY ||
           Handle == CU_STREAM_PER_THREAD;
  }
  /// Fails if work here would go to another thread's stream, or would
  /// invalidate the capture of another stream, as the legacy stream's does.
  Error checkUsable() const;
  Expected<bool> isCapturing() const;
  /// Fails as unsupported during a capture.
  Error checkNotCapturing(const char *Action);

  /// Returns a stream through which any thread can wait for this one's work.
  Expected<CUstream> getForWaiting();
  Error synchronize();
  /// Whether synchronize() would find nothing to wait for.
  Expected<bool> query();
  /// Notes whether the latest wait or fence has failed.
  Error noteWait(Error E);

private:
  std::optional<cuuint64_t> getCaptureId() const;

  CUstream Handle = nullptr;
  SubmissionLock Submissions;
  NativeWatch Watch{Handle};
  std::atomic<bool> HasLooseKernels{false};
  /// How many were submitted, and how many of those a wait has seen through.
  std::atomic<uint64_t> Callbacks{0}, CallbacksDone{0};
  /// OverlapRule::countTriggering() of the latest launch that asked.
  std::atomic<uint32_t> Triggering{0};
  /// The capture that was under way when the stream was borrowed. While it
  /// lasts, all our work has gone into it, and there is none to wait for.
  std::optional<cuuint64_t> BornInCapture;
  OwnedStream Created;
  int Priority = 0;
  /// A stream of ours is safe from capture until it is lent, or waits for an
  /// event that may have been captured.
  std::atomic<bool> MayBeCaptured{false};
  /// Keeps MayBeCaptured from being set during isKnownIdle().
  std::mutex QueryMutex;
  /// The thread whose per-thread stream this stands for, once work is queued.
  mutable std::atomic<std::thread::id> User{std::thread::id()};
  std::atomic<bool> MayHaveWork{false};
};

class Event {
public:
  Error create(uint32_t Flags);
  CUevent get() const { return Handle.get(); }
  CUevent lend() {
    IsLent = true;
    return get();
  }

  Error record(Stream &On);
  Error makeWait(Stream &Waiter) const;
  Expected<bool> query(bool Block) const;

private:
  Owned<CUevent, &DriverAPI::cuEventDestroy> Handle;
  bool IsFence = false;
  std::atomic<bool> IsLent{false};
  /// Whether the latest record went into a captured graph, not to the device.
  std::atomic<bool> IsCaptured{false};
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_STREAM_H
