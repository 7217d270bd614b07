//===- Stream.cpp - Streams and events ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Stream.h"

namespace streamexecutor::cuda {

/// The answer of \p Call, which asks whether some work is done.
static Expected<bool> toIsDone(CUresult Result, const char *Call) {
  if (Result == CUDA_SUCCESS || Result == CUDA_ERROR_NOT_READY)
    return Result == CUDA_SUCCESS;
  return makeError(Result, Call);
}

std::optional<cuuint64_t> Stream::getCaptureId() const {
  CUstreamCaptureStatus Status = CU_STREAM_CAPTURE_STATUS_NONE;
  cuuint64_t Id = 0;
  Driver.cuStreamGetCaptureInfo.Raw(Handle, &Status, &Id, nullptr, nullptr,
                                    nullptr);
  return Status == CU_STREAM_CAPTURE_STATUS_ACTIVE ? std::optional(Id)
                                                   : std::nullopt;
}

Stream::~Stream() {
  if (!MayHaveWork || (BornInCapture && BornInCapture == getCaptureId()) ||
      !llvm::errorToBool(synchronize()))
    return;
  // Work from before a capture cannot be waited for through the stream or the
  // context. Freeing memory waits for it, and leaves the capture valid.
  if (CUdeviceptr Byte = 0; Driver.cuMemAlloc.Raw(&Byte, 1) == CUDA_SUCCESS)
    Driver.cuMemFree.Raw(Byte);
}

void Stream::allowCapture() {
  std::lock_guard Lock(QueryMutex);
  MayBeCaptured = true;
}

void Stream::beginWatch(CUcontext Context) {
  if (isDefault() || (Created && !MayBeCaptured))
    return Watch.begin(nullptr);
  const std::lock_guard Alone(Submissions);
  Watch.begin(Context);
}

bool Stream::isKnownIdle() {
  std::lock_guard Lock(QueryMutex);
  return Created && !MayBeCaptured &&
         Driver.cuStreamQuery.Raw(Handle) == CUDA_SUCCESS;
}

static Expected<bool> isBeingCaptured(CUstream Handle) {
  CUstreamCaptureStatus Status = CU_STREAM_CAPTURE_STATUS_NONE;
  const CUresult Result = Driver.cuStreamIsCapturing.Raw(Handle, &Status);
  if (Result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)
    return unsupported("the legacy default stream cannot be used while a "
                       "blocking stream is being captured");
  if (Error E = check(Result, Driver.cuStreamIsCapturing.Name))
    return E;
  return Status != CU_STREAM_CAPTURE_STATUS_NONE;
}

static Error checkLegacyStream() {
  return isBeingCaptured(CU_STREAM_LEGACY).takeError();
}

Expected<bool> Stream::isCapturing() const {
  return Created && !MayBeCaptured ? false : isBeingCaptured(Handle);
}

Error Stream::checkUsable() const {
  if (Handle == CU_STREAM_PER_THREAD) {
    const std::thread::id Self = std::this_thread::get_id();
    if (std::thread::id First;
        !User.compare_exchange_strong(First, Self) && First != Self)
      return invalidArgument("this stands for another thread's per-thread "
                             "stream; borrow one for each thread");
  }
  return isDefault() ? isCapturing().takeError() : Error::success();
}

Error Stream::checkNotCapturing(const char *Action) {
  Expected<bool> IsCapturing = isCapturing();
  if (IsCapturing && *IsCapturing)
    return unsupported("cannot {0} while the stream is being captured", Action);
  return IsCapturing.takeError();
}

Expected<CUstream> Stream::getForWaiting() {
  if (Error E = checkNotCapturing("wait for a stream's work"))
    return E;
  if (Handle != CU_STREAM_PER_THREAD)
    return Handle;
  // Another thread cannot name this stream, but the legacy one waits for it.
  if (Error E = checkLegacyStream())
    return E;
  return CU_STREAM_LEGACY;
}

Error Stream::noteWait(Error E) {
  MayHaveWork.store(static_cast<bool>(E), std::memory_order_relaxed);
  return E;
}

Error Stream::synchronize() {
  const NativeWatch::Pause Unwatched(Watch);
  const uint64_t Before = Callbacks;
  Expected<CUstream> Target = getForWaiting();
  Error Result =
      Target ? Driver.cuStreamSynchronize(*Target) : Target.takeError();
  if (!Result)
    CallbacksDone = Before;
  return Result;
}

Expected<bool> Stream::query() {
  const NativeWatch::Pause Unwatched(Watch);
  Expected<CUstream> Target = getForWaiting();
  if (!Target)
    return Target.takeError();
  return toIsDone(Driver.cuStreamQuery.Raw(*Target), Driver.cuStreamQuery.Name);
}

Error Event::create(uint32_t Flags) {
  IsFence = Flags & SE_EVENT_FENCE;
  return Handle.create(Driver.cuEventCreate, Flags & SE_EVENT_TIMING
                                                 ? CU_EVENT_DEFAULT
                                                 : CU_EVENT_DISABLE_TIMING);
}

Error Event::record(Stream &On) {
  if (IsFence) {
    Expected<CUstream> Target = On.getForWaiting();
    return Target ? Driver.cuEventRecord(get(), *Target) : Target.takeError();
  }
  if (Error E = On.checkUsable())
    return E;
  Expected<bool> IsCapturing = On.isCapturing();
  if (!IsCapturing)
    return IsCapturing.takeError();
  IsCaptured = *IsCapturing;
  return Driver.cuEventRecord(get(), On.get());
}

Error Event::makeWait(Stream &Waiter) const {
  if (Error E = Waiter.checkUsable())
    return E;
  if (IsCaptured || IsLent)
    Waiter.allowCapture();
  Expected<bool> IsCapturing = Waiter.isCapturing();
  if (!IsCapturing)
    return IsCapturing.takeError();
  if (!*IsCapturing || IsCaptured)
    return Driver.cuStreamWaitEvent(Waiter.get(), get(), CU_EVENT_WAIT_DEFAULT);
  // A fence would be gone before the captured graph ran.
  if (IsFence)
    return query(/*Block=*/true).takeError();
  return Driver.cuStreamWaitEvent(Waiter.get(), get(), CU_EVENT_WAIT_EXTERNAL);
}

Expected<bool> Event::query(bool Block) const {
  if (IsCaptured)
    return unsupported("the event was last recorded in a stream capture");
  const auto &Ask = Block ? Driver.cuEventSynchronize : Driver.cuEventQuery;
  return toIsDone(Ask.Raw(get()), Ask.Name);
}

} // namespace streamexecutor::cuda
