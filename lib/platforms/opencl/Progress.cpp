//===- Progress.cpp - Whether a queue has work left -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/opencl/Progress.h"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

namespace streamexecutor::opencl {

Expected<bool> queryMarker(const OwnedEvent &Marker, bool Block) {
  cl_event Native = Marker.get();
  cl_int Status = CL_COMPLETE;
  if (Block)
    Status = CL.clWaitForEvents.Raw(1, &Native);
  else if (const cl_int Failure =
               CL.clGetEventInfo.Raw(Native, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                     sizeof(Status), &Status, nullptr))
    Status = Failure;
  if (Status < CL_COMPLETE)
    return checkWait(Status, "a queued command");
  return Status == CL_COMPLETE;
}

/// Gives a driver the time that it needs to complete a marker on an idle queue.
static Expected<bool> queryPatiently(const OwnedEvent &Marker) {
  using Clock = std::chrono::steady_clock;
  const auto Deadline = Clock::now() + std::chrono::milliseconds(2);
  for (;; std::this_thread::sleep_for(std::chrono::microseconds(20))) {
    const bool IsLate = Clock::now() > Deadline;
    Expected<bool> IsDone = queryMarker(Marker);
    if (!IsDone || *IsDone || IsLate)
      return IsDone;
  }
}

void Progress::noteMarker(SharedEvent Marker, uint64_t Count) {
  std::lock_guard Lock(Mutex);
  if (Count < Marked)
    return;
  Latest.swap(Marker);
  Marked = Count;
}

void Progress::noteFinished(uint64_t Count) {
  // Declared before the lock, so that it is released without it.
  SharedEvent Passed;
  std::lock_guard Lock(Mutex);
  Finished = std::max(Finished, Count);
  if (Marked <= Count)
    Passed = std::move(Latest);
}

Expected<bool> Progress::query(NativeQueue &Queue) {
  const uint64_t Wanted = getCount();
  std::unique_lock Lock(Mutex);
  const SharedEvent Pending = Latest;
  const bool AreOursCovered =
      std::max(Finished, Pending ? Marked : 0) >= Wanted;
  Lock.unlock();
  if (Pending)
    if (Expected<bool> IsDone = queryMarker(*Pending); !IsDone || !*IsDone)
      return IsDone;
  if (AreOursCovered && !IsShared)
    return true;

  auto Marker = std::make_shared<OwnedEvent>();
  if (Error E = Queue.mark(*Marker))
    return E;
  noteMarker(Marker, Wanted);
  // Only a marker from this very call can speak for the program's own commands.
  // If it were given no time, a shared queue might never be found idle.
  return AreOursCovered ? queryPatiently(*Marker) : queryMarker(*Marker);
}

} // namespace streamexecutor::opencl
