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
  const CUresult Result = Driver.cuStreamEndCapture.Raw(Handle, &Captured);
  OwnedGraph Graph;
  Graph.reset(Captured);
  // A capture that was spoilt may have held work.
  size_t Count = 0;
  HasFoundWork |=
      Result != CUDA_SUCCESS ||
      Driver.cuGraphGetNodes.Raw(Captured, nullptr, &Count) != CUDA_SUCCESS ||
      Count;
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

bool NativeWatch::end() {
  std::lock_guard Lock(Mutex);
  stop();
  if (--Watches) {
    start();
    return HasFoundWork;
  }
  IsArmed = false;
  return std::exchange(HasFoundWork, false);
}

} // namespace streamexecutor::cuda
