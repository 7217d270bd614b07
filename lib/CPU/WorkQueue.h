//===- WorkQueue.h - A stream that a thread runs --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CPU_WORKQUEUE_H
#define STREAMEXECUTOR_LIB_CPU_WORKQUEUE_H

#include "CPU/QueueLimits.h"
#include "CPU/TaskList.h"
#include "streamexecutor/Error.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <pthread.h>
#include <utility>

namespace streamexecutor::cpu {

/// A point in a queue, which other threads may wait for.
class Mark {
public:
  bool isReached() const { return Reached.load(std::memory_order_acquire); }
  void wait() const;
  /// When the mark was reached, which it must have been.
  std::chrono::steady_clock::time_point getTime() const { return Time; }

private:
  friend class WorkQueue;
  void reach();

  std::atomic<bool> Reached{false};
  std::chrono::steady_clock::time_point Time;
  mutable std::mutex Mutex;
  mutable std::condition_variable WasReached;
};

/// Runs tasks in order on a thread of its own, which sleeps when there is none.
///
/// Producers fill one list of tasks while the thread runs another, and the two
/// are swapped when the thread is done. The limits on queued work apply to the
/// list that is being filled.
class WorkQueue {
public:
  WorkQueue() = default;
  /// Runs the tasks that are left.
  ~WorkQueue();

  /// Starts the thread, unless it has started. This must precede any task.
  Error start();

  /// Queues a task, as TaskList::add() describes. Fails only if memory runs
  /// out.
  template <typename F>
  Error emplace(TaskList::Storage Extra, F Make,
                WhenFull Policy = WhenFull::Wait) {
    std::unique_lock Lock(Mutex);
    if (LLVM_UNLIKELY(isFull()) && Policy == WhenFull::Wait)
      waitForRoom(Lock);
    if (!Filling->add(Extra, std::move(Make)))
      return reportOutOfMemory();
    CommandCount += Policy == WhenFull::Wait;
    Queued.store(getQueued() + 1, std::memory_order_relaxed);
    wakeWorker(Lock);
    return Error::success();
  }

  template <typename F> Error push(F Body, WhenFull Policy = WhenFull::Wait) {
    return emplace(
        {}, [&](char *) { return std::move(Body); }, Policy);
  }

  /// Returns a mark that is reached after the tasks queued so far.
  Expected<std::shared_ptr<const Mark>> mark(WhenFull Policy);

  /// Waits for the tasks queued so far. It allocates nothing, since a program
  /// that has run out of memory must be able to wait in order to free some.
  void drain();

  /// Whether the tasks queued so far have finished. If the last is a mark, this
  /// becomes true just as the mark is reached.
  bool isIdle() const;

private:
  uint64_t getQueued() const { return Queued.load(std::memory_order_relaxed); }
  /// Reaches \p Here, and notes that \p Count tasks have finished.
  void reach(Mark &Here, uint64_t Count);
  bool isFull() const {
    return CommandCount >= MaxQueuedCommands ||
           Filling->getBytes() >= MaxQueuedBytes;
  }
  void waitForRoom(std::unique_lock<std::mutex> &Lock);
  void wakeWorker(std::unique_lock<std::mutex> &Lock);
  static Error reportOutOfMemory();
  void work();

  /// Each list has its own cache lines, since different threads use them.
  struct alignas(64) PaddedList : TaskList {};
  PaddedList Lists[2];

  /// How many tasks have finished, as of the latest mark or whole list.
  std::atomic<uint64_t> Finished{0};
  /// Makes reaching a mark and counting it one step, as isIdle() sees them.
  mutable std::mutex ReachMutex;

  alignas(64) std::mutex Mutex;
  std::condition_variable HasWork;
  std::condition_variable HasRoom;
  /// Written under Mutex, and read without it to spin.
  std::atomic<bool> HasTasks{false};
  /// How many tasks were ever queued, but for drain()'s. Written under Mutex.
  std::atomic<uint64_t> Queued{0};
  /// The rest, and the list that Filling points to, are guarded by Mutex.
  TaskList *Filling = &Lists[0];
  /// How many of that list's tasks count towards the limit.
  size_t CommandCount = 0;
  bool IsAsleep = false;
  bool IsStopping = false;
  std::optional<pthread_t> Worker;
};

} // namespace streamexecutor::cpu

#endif // STREAMEXECUTOR_LIB_CPU_WORKQUEUE_H
