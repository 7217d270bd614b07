//===- WorkQueue.h - A stream that a thread runs --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CPU_WORKQUEUE_H
#define STREAMEXECUTOR_LIB_CPU_WORKQUEUE_H

#include "Support/ThreadPool.h"
#include "llvm/Support/Allocator.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace streamexecutor::cpu {

/// Its first slab, which a reset keeps, holds a few hundred launches.
using TaskArena = llvm::BumpPtrAllocatorImpl<llvm::MallocAllocator, 64 << 10>;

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
/// Tasks are built in an arena, which the thread takes whole and hands back
/// empty. Queueing therefore allocates nothing in steady state.
class WorkQueue {
public:
  WorkQueue() = default;
  /// Runs the tasks that are left.
  ~WorkQueue();

  /// Starts the thread, unless it has started. This must precede any task.
  Error start();

  /// Queues the task that `Make(Arena)` returns. It may keep its data in the
  /// arena, which lasts until the task has run.
  template <typename F> void pushWithArena(F Make) {
    std::unique_lock Lock(Mutex);
    using Body = decltype(Make(Filling.Arena));
    Filling.Tasks.push_back({new (Filling.Arena.Allocate<Body>())
                                 Body(Make(Filling.Arena)),
                             [](void *State) {
                               (*static_cast<Body *>(State))();
                               static_cast<Body *>(State)->~Body();
                             }});
    announce(Lock);
  }

  template <typename F> void push(F Body) {
    pushWithArena([&](TaskArena &) { return std::move(Body); });
  }

  /// Returns a mark that is reached after the tasks queued so far.
  std::shared_ptr<const Mark> mark();

private:
  struct Task {
    void *State;
    void (*RunAndDestroy)(void *);
  };

  struct Batch {
    TaskArena Arena;
    std::vector<Task> Tasks;
  };

  void announce(std::unique_lock<std::mutex> &Lock);
  void work();

  std::mutex Mutex;
  std::condition_variable HasWork;
  /// Written under Mutex, and read without it to spin.
  std::atomic<bool> HasTasks{false};
  /// The rest is guarded by Mutex.
  Batch Filling;
  bool IsAsleep = false;
  bool IsStopping = false;
  std::optional<pthread_t> Worker;
};

} // namespace streamexecutor::cpu

#endif // STREAMEXECUTOR_LIB_CPU_WORKQUEUE_H
