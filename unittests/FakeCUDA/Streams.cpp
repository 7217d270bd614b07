//===- Streams.cpp - The fake driver's streams and events -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "FakeCUDA/Objects.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace fakecuda {

namespace {

struct Event : Object {
  Mark get() {
    std::lock_guard Lock(Mutex);
    return Latest;
  }

  const Context *Owner = getCurrentContext();
  std::mutex Mutex;
  Mark Latest;
};

thread_local CUstreamCaptureMode ThreadMode = CU_STREAM_CAPTURE_MODE_GLOBAL;
/// Apart from relaxed ones, the fake has one capture at a time.
std::atomic<Stream *> Capturing{nullptr};

} // namespace

unsigned long long Stream::drawId() {
  static std::atomic<unsigned long long> Next{1};
  return Next++;
}

CUresult Stream::spoilCapture() {
  CaptureStatus = CU_STREAM_CAPTURE_STATUS_INVALIDATED;
  return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

CUresult checkUnsafeCall() {
  Stream *S = Capturing;
  return S && ThreadMode != CU_STREAM_CAPTURE_MODE_RELAXED ? S->spoilCapture()
                                                           : CUDA_SUCCESS;
}

std::shared_ptr<Stream> findStream(CUstream Handle) {
  if (Handle && Handle != CU_STREAM_LEGACY && Handle != CU_STREAM_PER_THREAD)
    return find<Stream>(Handle);
  Context *Current = getCurrentContext();
  if (!Current)
    return nullptr;
  return Handle == CU_STREAM_PER_THREAD ? Current->getPerThreadStream()
                                        : Current->LegacyStream;
}

void Stream::takeTurn() {
  auto Follow = [&](Stream &Other) {
    Queue.push([End = Other.Queue.mark()] { End.wait(); });
  };
  if (IsBlocking)
    Follow(*Owner.LegacyStream);
  else if (this == Owner.LegacyStream.get())
    for (const auto &Other : Owner.getStreams())
      if (Other->IsBlocking)
        Follow(*Other);
}

CUresult Stream::submit(Work Task, CUgraphNodeType Type) {
  Owner.waitIfHeldUp();
  if (const CUresult Fault = Owner.getFault())
    return Fault;
  if (std::lock_guard Lock(CaptureMutex); Capture) {
    Node &Added = Capture->add();
    Added.Type = Type;
    Added.Task = std::move(Task);
    if (Added.Position)
      Added.Dependencies = {Added.Position - 1};
    return CUDA_SUCCESS;
  }
  takeTurn();
  Queue.push([this, Task = std::move(Task)] { runUnlessLost(Owner, Task); });
  return CUDA_SUCCESS;
}

Mark Stream::mark() {
  takeTurn();
  return Queue.mark();
}

bool Stream::isIdle() {
  if (this == Owner.LegacyStream.get())
    for (const auto &Other : Owner.getStreams())
      if (Other->IsBlocking && !Other->Queue.isIdle())
        return false;
  return Queue.isIdle();
}

Work makeHostCall(CUhostFn Function, void *Data, Context &On) {
  return [Function, Data, &On] {
    std::lock_guard OneAtATime(On.HostFunctionMutex);
    IsInHostFunction = true;
    Function(Data);
    IsInHostFunction = false;
  };
}

DRIVER_CALL(cuCtxGetStreamPriorityRange, 5050, NeedsContext, int *Least,
            int *Greatest) {
  *Least = 0;
  *Greatest = MostUrgentPriority;
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuStreamCreateWithPriority, 5050, IsHeldUp, CUstream *Result,
            unsigned Flags, int Priority) {
  auto Made =
      getCurrentContext()->makeStream(!(Flags & CU_STREAM_NON_BLOCKING));
  Made->Priority = std::clamp(Priority, MostUrgentPriority, 0);
  return publish(Result, std::move(Made));
}

DRIVER_CALL(cuStreamCreate, 2000, IsHeldUp, CUstream *Result, unsigned Flags) {
  return cuStreamCreateWithPriorityBody(Result, Flags, 0);
}

DRIVER_CALL(cuStreamGetPriority, 5050, NeedsContext, CUstream Handle,
            int *Priority) {
  *Priority = findStream(Handle)->Priority;
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuStreamGetId, 12000, Anywhere, CUstream Handle,
            unsigned long long *Id) {
  *Id = findStream(Handle)->Id;
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuStreamDestroy, 4000, Releases, CUstream Handle) {
  return retire<Stream>(Handle);
}

DRIVER_CALL(cuStreamGetCtx, 9020, Anywhere, CUstream Handle,
            CUcontext *Result) {
  const auto S = findStream(Handle);
  *Result = S ? reinterpret_cast<CUcontext>(&S->Owner) : nullptr;
  return S ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

DRIVER_CALL(cuStreamSynchronize, 2000, NeedsContext, CUstream Handle) {
  const auto S = findStream(Handle);
  if (S->isCapturing())
    return S->spoilCapture();
  if (const CUresult Result = checkUnsafeCall())
    return Result;
  S->mark().wait();
  return S->Owner.getFault();
}

DRIVER_CALL(cuStreamQuery, 2000, NeedsContext, CUstream Handle) {
  const auto S = findStream(Handle);
  if (S->isCapturing())
    return S->spoilCapture();
  if (const CUresult Result = checkUnsafeCall())
    return Result;
  return S->isIdle() ? S->Owner.getFault() : CUDA_ERROR_NOT_READY;
}

DRIVER_CALL(cuLaunchHostFunc, 10000, NeedsContext, CUstream Handle,
            CUhostFn Function, void *Data) {
  const auto S = findStream(Handle);
  return S->submit(makeHostCall(Function, Data, S->Owner),
                   CU_GRAPH_NODE_TYPE_HOST);
}

DRIVER_CALL(cuThreadExchangeStreamCaptureMode, 10010, Anywhere,
            CUstreamCaptureMode *Mode) {
  std::swap(*Mode, ThreadMode);
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuStreamBeginCapture, 10010, NeedsContext, CUstream Handle,
            CUstreamCaptureMode Mode) {
  const auto S = findStream(Handle);
  std::lock_guard Lock(S->CaptureMutex);
  if (S->Capture)
    return CUDA_ERROR_ILLEGAL_STATE;
  S->Capture = std::make_shared<Graph>();
  S->CaptureStatus = CU_STREAM_CAPTURE_STATUS_ACTIVE;
  ++S->CaptureId;
  if (Mode != CU_STREAM_CAPTURE_MODE_RELAXED)
    Capturing = S.get();
  return CUDA_SUCCESS;
}

/// A capture ends even if the call fails.
DRIVER_CALL(cuStreamEndCapture, 10000, Releases, CUstream Handle,
            CUgraph *Result) {
  const auto S = findStream(Handle);
  std::lock_guard Lock(S->CaptureMutex);
  Stream *Self = S.get();
  Capturing.compare_exchange_strong(Self, nullptr);
  std::shared_ptr<Graph> Captured = std::move(S->Capture);
  if (S->CaptureStatus.exchange(CU_STREAM_CAPTURE_STATUS_NONE) !=
      CU_STREAM_CAPTURE_STATUS_ACTIVE)
    return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  return publish(Result, std::move(Captured));
}

DRIVER_CALL(cuStreamIsCapturing, 10000, NeedsContext, CUstream Handle,
            CUstreamCaptureStatus *Status) {
  *Status = findStream(Handle)->CaptureStatus;
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuStreamGetCaptureInfo, 11030, NeedsContext, CUstream Handle,
            CUstreamCaptureStatus *Status, cuuint64_t *Id, CUgraph *,
            const CUgraphNode **, size_t *) {
  *Id = findStream(Handle)->CaptureId;
  return cuStreamIsCapturingBody(Handle, Status);
}

DRIVER_CALL(cuEventCreate, 2000, IsHeldUp, CUevent *Result, unsigned) {
  return publish(Result, std::make_shared<Event>());
}
DRIVER_CALL(cuEventDestroy, 4000, Releases, CUevent Handle) {
  return retire<Event>(Handle);
}

DRIVER_CALL(cuEventRecord, 2000, IsHeldUp, CUevent Handle, CUstream On) {
  const auto E = find<Event>(Handle);
  const auto S = findStream(On);
  if (!E || !S || E->Owner != &S->Owner)
    return CUDA_ERROR_INVALID_HANDLE;
  std::lock_guard Lock(E->Mutex);
  E->Latest = S->isCapturing() ? Mark() : S->mark();
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuStreamWaitEvent, 3020, NeedsContext, CUstream Waiter,
            CUevent Handle, unsigned Flags) {
  const auto S = findStream(Waiter);
  const auto Awaited = find<Event>(Handle)->get();
  if (Awaited.valid() && S->isCapturing() && Flags != CU_EVENT_WAIT_EXTERNAL)
    return S->spoilCapture();
  if (Awaited.valid())
    S->Queue.push([Awaited] { Awaited.wait(); });
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuEventQuery, 2000, NeedsContext, CUevent Handle) {
  const auto E = find<Event>(Handle);
  const Mark Latest = E->get();
  return Latest.valid() && !isReached(Latest) ? CUDA_ERROR_NOT_READY
                                              : E->Owner->getFault();
}

DRIVER_CALL(cuEventSynchronize, 2000, NeedsContext, CUevent Handle) {
  const auto E = find<Event>(Handle);
  if (const Mark Awaited = E->get(); Awaited.valid())
    Awaited.wait();
  return E->Owner->getFault();
}

DRIVER_CALL(cuEventElapsedTime, 2000, NeedsContext, float *Time, CUevent Start,
            CUevent End) {
  const auto From = find<Event>(Start)->get(), To = find<Event>(End)->get();
  if (!From.valid() || !To.valid())
    return CUDA_ERROR_INVALID_HANDLE;
  if (!isReached(From) || !isReached(To))
    return CUDA_ERROR_NOT_READY;
  *Time =
      std::chrono::duration<float, std::milli>(To.get() - From.get()).count();
  return CUDA_SUCCESS;
}

} // namespace fakecuda
