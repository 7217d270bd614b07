//===- WorkQueue.cpp - A stream that a thread runs ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CPU/WorkQueue.h"

#include <utility>

namespace streamexecutor::cpu {

using Clock = std::chrono::steady_clock;

/// About what it costs to go to sleep and be woken.
constexpr std::chrono::microseconds WakingTime{20};

/// This does not yield, which on a busy machine gives away milliseconds.
template <typename F>
static bool spinUntil(F IsReady, std::chrono::microseconds Limit = WakingTime) {
  const auto Deadline = Clock::now() + Limit;
  while (!IsReady())
    if (ThreadPool::getCPUCount() == 1 || Clock::now() > Deadline)
      return false;
  return true;
}

void Mark::reach() {
  Time = Clock::now();
  std::lock_guard Lock(Mutex);
  Reached.store(true, std::memory_order_release);
  WasReached.notify_all();
}

void Mark::wait() const {
  auto IsReached = [this] { return isReached(); };
  if (spinUntil(IsReached))
    return;
  std::unique_lock Lock(Mutex);
  WasReached.wait(Lock, IsReached);
}

WorkQueue::~WorkQueue() {
  {
    std::lock_guard Lock(Mutex);
    IsStopping = true;
  }
  HasWork.notify_one();
  if (Worker)
    pthread_join(*Worker, nullptr);
}

Error WorkQueue::start() {
  auto Work = [](void *Queue) -> void * {
    static_cast<WorkQueue *>(Queue)->work();
    return nullptr;
  };
  std::lock_guard Lock(Mutex);
  return Worker ? Error::success() : startThread(Work, this).moveInto(Worker);
}

void WorkQueue::announce(std::unique_lock<std::mutex> &Lock) {
  HasTasks.store(true, std::memory_order_relaxed);
  if (!std::exchange(IsAsleep, false))
    return;
  Lock.unlock();
  HasWork.notify_one();
}

std::shared_ptr<const Mark> WorkQueue::mark() {
  auto Here = std::make_shared<Mark>();
  push([Here] { Here->reach(); });
  return Here;
}

void WorkQueue::work() {
  Batch Running;
  for (;;) {
    spinUntil([&] { return HasTasks.load(std::memory_order_relaxed); });
    {
      std::unique_lock Lock(Mutex);
      while (Filling.Tasks.empty()) {
        if (IsStopping)
          return;
        IsAsleep = true;
        HasWork.wait(Lock);
      }
      std::swap(Filling, Running);
      HasTasks.store(false, std::memory_order_relaxed);
    }

    for (const Task &Next : Running.Tasks)
      Next.RunAndDestroy(Next.State);

    Running.Tasks.clear();
    Running.Arena.Reset();

    // Taking each task as it comes would fight its producer for the lock and
    // the cache line. While tasks stream in, let a few gather.
    if (HasTasks.load(std::memory_order_relaxed))
      spinUntil([] { return false; }, std::chrono::microseconds(4));
  }
}

} // namespace streamexecutor::cpu
