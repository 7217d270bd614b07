//===- NativeWatch.cpp - Noticing work on a native stream -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/NativeWatch.h"

namespace streamexecutor::cuda {

void NativeWatch::start() {
  if (IsCapturing || !IsArmed || Pauses)
    return;
  const ContextScope Scope(Context);
  // The program may be capturing the stream itself. A relaxed capture bars no
  // other call, and any thread may end it.
  CUstreamCaptureStatus Status = CU_STREAM_CAPTURE_STATUS_NONE;
  IsCapturing =
      Driver.cuStreamIsCapturing.Raw(Handle, &Status) == CUDA_SUCCESS &&
      Status == CU_STREAM_CAPTURE_STATUS_NONE &&
      Driver.cuStreamBeginCapture.Raw(Handle, CU_STREAM_CAPTURE_MODE_RELAXED) ==
          CUDA_SUCCESS;
}

void NativeWatch::stop() {
  if (!std::exchange(IsCapturing, false))
    return;
  const ContextScope Scope(Context);
  CUgraph Captured = nullptr;
  CUresult Result = Driver.cuStreamEndCapture.Raw(Handle, &Captured);
  OwnedGraph Graph;
  Graph.reset(Captured);
  size_t Count = 0;
  if (Result == CUDA_SUCCESS)
    Result = Driver.cuGraphGetNodes.Raw(Captured, nullptr, &Count);
  // A capture that the program spoilt may have held work.
  if (Count || (Result >= CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED &&
                Result <= CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD))
    HasFoundWork = true;
  else if (Result != CUDA_SUCCESS)
    Failure = Result;
}

void NativeWatch::update() {
  std::lock_guard Lock(Mutex);
  Pauses ? stop() : start();
}

void NativeWatch::begin(CUcontext ToArm) {
  std::lock_guard Lock(Mutex);
  ++Watches;
  if (!ToArm)
    return;
  Context = ToArm;
  IsArmed = true;
  start();
}

Expected<bool> NativeWatch::end() {
  std::lock_guard Lock(Mutex);
  stop();
  const bool Found = HasFoundWork;
  const CUresult Result = Failure;
  if (--Watches) {
    start();
  } else {
    IsArmed = HasFoundWork = false;
    Failure = CUDA_SUCCESS;
  }
  if (Error E = check(Result, "the capture that watches the native stream"))
    return E;
  return Found;
}

} // namespace streamexecutor::cuda
