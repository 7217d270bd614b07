//===- NativeQueue.cpp - Pacing the work on a command queue ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/opencl/NativeQueue.h"
#include "CPU/QueueLimits.h"
#include "platforms/opencl/Flusher.h"
#include "llvm/ADT/DenseMap.h"

#include <algorithm>

namespace streamexecutor::opencl {
namespace {

struct QueueRegistry {
  /// Never destroyed, since static objects may destroy streams at exit.
  static QueueRegistry &get() {
    static auto *Registry = new QueueRegistry;
    return *Registry;
  }

  std::mutex Mutex;
  /// Guarded by Mutex.
  llvm::DenseMap<void *, std::weak_ptr<NativeQueue>> Queues;
};

} // namespace

std::shared_ptr<NativeQueue> NativeQueue::share(OwnedQueue Handle) {
  QueueRegistry &Registry = QueueRegistry::get();
  std::lock_guard Lock(Registry.Mutex);
  std::weak_ptr<NativeQueue> &Known = Registry.Queues[Handle.get()];
  std::shared_ptr<NativeQueue> Shared = Known.lock();
  if (!Shared)
    Known = Shared = std::make_shared<NativeQueue>(std::move(Handle));
  return Shared;
}

NativeQueue::~NativeQueue() {
  QueueRegistry &Registry = QueueRegistry::get();
  std::lock_guard Lock(Registry.Mutex);
  // The queue may have been borrowed again in the meantime.
  if (Registry.Queues.lookup(get()).expired())
    Registry.Queues.erase(get());
}

std::vector<std::shared_ptr<NativeQueue>> NativeQueue::listAll() {
  std::vector<std::shared_ptr<NativeQueue>> Live;
  QueueRegistry &Registry = QueueRegistry::get();
  std::lock_guard Lock(Registry.Mutex);
  for (const auto &Known : Registry.Queues)
    if (std::shared_ptr<NativeQueue> Shared = Known.second.lock())
      Live.push_back(std::move(Shared));
  return Live;
}

Error NativeQueue::admit(size_t ArgumentBytes) {
  // An event for each command would slow launches, so queued work is measured
  // in steps. Counting each command as a least number of bytes makes the one
  // total serve for both limits.
  constexpr size_t StepCount = 64, StepBytes = cpu::MaxQueuedBytes / StepCount,
                   LeastBytes = cpu::MaxQueuedBytes / cpu::MaxQueuedCommands;
  const size_t Bytes = std::max(ArgumentBytes, LeastBytes);
  const uint64_t Before =
      AdmittedBytes.fetch_add(Bytes, std::memory_order_relaxed);
  if (LLVM_LIKELY(Before / StepBytes == (Before + Bytes) / StepBytes))
    return Error::success();

  OwnedEvent Newest, Oldest;
  if (Error E = mark(Newest))
    return E;
  {
    std::lock_guard Lock(Mutex);
    Milestones.push_back(std::move(Newest));
    if (Milestones.size() <= StepCount + 1)
      return Error::success();
    Oldest = std::move(Milestones.front());
    Milestones.pop_front();
  }
  // If queued work has failed, the program's next wait reports it.
  cl_event Awaited = Oldest.get();
  CL.clWaitForEvents.Raw(1, &Awaited);
  return Error::success();
}

Error NativeQueue::mark(OwnedEvent &Marker) {
  cl_event Made = nullptr;
  if (Error E = CL.clEnqueueMarkerWithWaitList(get(), 0, nullptr, &Made))
    return E;
  Marker.reset(Made);
  IsFlushDue = false;
  return CL.clFlush(get());
}

// IsFlushDue is always cleared before the flush. So a thread that has queued a
// command and then finds it set knows that a flush is still to come.
void NativeQueue::flushSoon() {
  if (IsFlushDue)
    return;
  const Clock::time_point Now = Clock::now();
  if (Now >= BatchEnd.load(std::memory_order_relaxed)) {
    BatchEnd.store(Now + FlushDelay, std::memory_order_relaxed);
    // The command is queued, so a failure here is left for a wait to report.
    CL.clFlush.Raw(get());
    return;
  }
  auto Flush = [Self = weak_from_this()] {
    if (const std::shared_ptr<NativeQueue> Live = Self.lock())
      Live->flushIfDue();
  };
  if (!IsFlushDue.exchange(true) && !flushLater(std::move(Flush)))
    flushIfDue();
}

void NativeQueue::flushIfDue() {
  if (IsFlushDue.exchange(false))
    CL.clFlush.Raw(get());
}

cl_int NativeQueue::finish() {
  IsFlushDue = false;
  BatchEnd.store(Clock::time_point::min(), std::memory_order_relaxed);
  return CL.clFinish.Raw(get());
}

} // namespace streamexecutor::opencl
