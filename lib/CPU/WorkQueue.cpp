//===- WorkQueue.cpp - A stream that a thread runs ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CPU/WorkQueue.h"
#include "Support/ThreadPool.h"

namespace streamexecutor::cpu {

using Clock = std::chrono::steady_clock;

/// About what it costs to go to sleep and be woken.
constexpr std::chrono::microseconds WakingTime{20};

/// Polls until \p IsReady or for \p Limit, and returns true if ready. It does
/// not yield the CPU, since on a busy machine getting it back takes
/// milliseconds.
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

void WorkQueue::waitForRoom(std::unique_lock<std::mutex> &Lock) {
  HasRoom.wait(Lock, [this] { return !isFull(); });
}

Error WorkQueue::reportOutOfMemory() {
  return make_error(ErrorKind::OutOfMemory,
                    "the system has too little memory to queue a command");
}

void WorkQueue::wakeWorker(std::unique_lock<std::mutex> &Lock) {
  HasTasks.store(true, std::memory_order_relaxed);
  if (!std::exchange(IsAsleep, false))
    return;
  Lock.unlock();
  HasWork.notify_one();
}

void WorkQueue::reach(Mark &Here, uint64_t Count) {
  std::lock_guard Lock(ReachMutex);
  Finished.store(Count, std::memory_order_release);
  Here.reach();
}

Expected<std::shared_ptr<const Mark>> WorkQueue::mark(WhenFull Policy) {
  auto Here = std::make_shared<Mark>();
  auto Make = [&](char *) {
    return [this, Here, Count = getQueued() + 1] { reach(*Here, Count); };
  };
  if (Error E = emplace({}, Make, Policy))
    return E;
  return Here;
}

bool WorkQueue::isIdle() const {
  const uint64_t Count = getQueued();
  if (Finished.load(std::memory_order_acquire) < Count)
    return false;
  const std::lock_guard Reached(ReachMutex);
  return true;
}

void WorkQueue::drain() {
  if (isIdle())
    return;
  struct MarkTask : TaskList::Task {
    WorkQueue &Queue;
    uint64_t Count;
    Mark Here;
  } Last{{nullptr,
          [](TaskList::Task *Base) {
            auto &Self = *static_cast<MarkTask *>(Base);
            Self.Queue.reach(Self.Here, Self.Count);
          }},
         *this,
         0,
         {}};
  {
    std::unique_lock Lock(Mutex);
    Last.Count = getQueued();
    Filling->link(Last);
    wakeWorker(Lock);
  }
  Last.Here.wait();
  // The mark must not be destroyed before reach() has released its mutex.
  const std::lock_guard Released(Last.Here.Mutex);
}

void WorkQueue::work() {
  TaskList *Running = &Lists[1];
  for (uint64_t Count = 0;;) {
    spinUntil([&] { return HasTasks.load(std::memory_order_relaxed); });
    {
      std::unique_lock Lock(Mutex);
      while (Filling->empty()) {
        if (IsStopping)
          return;
        IsAsleep = true;
        HasWork.wait(Lock);
      }
      if (isFull())
        HasRoom.notify_all();
      std::swap(Filling, Running);
      Count = getQueued();
      CommandCount = 0;
      HasTasks.store(false, std::memory_order_relaxed);
    }

    Running->run();
    Finished.store(Count, std::memory_order_release);

    // Taking each task as it comes would contend with its producer for the
    // lock. While tasks keep arriving, wait briefly so as to take several.
    if (HasTasks.load(std::memory_order_relaxed))
      spinUntil([] { return false; }, std::chrono::microseconds(4));
  }
}

} // namespace streamexecutor::cpu
