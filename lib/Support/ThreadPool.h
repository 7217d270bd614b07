//===- ThreadPool.h - Loops spread over the CPUs --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_SUPPORT_THREADPOOL_H
#define STREAMEXECUTOR_LIB_SUPPORT_THREADPOOL_H

#include "streamexecutor/Error.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/simple_ilist.h"

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <pthread.h>

namespace streamexecutor {

/// Starts a thread. Unlike std::thread, it returns an error if it cannot.
Expected<pthread_t> startThread(void *(*Run)(void *), void *Context);

/// Runs loops from many threads at once. The caller works on its own loop, so a
/// loop makes progress even when every worker is busy with another, which
/// llvm::parallelFor does not promise.
class ThreadPool {
public:
  /// The pool lives until the process ends. Its workers start on first use, and
  /// sleep when there is no work.
  static ThreadPool &get();

  /// The CPUs that the process may use.
  static unsigned getCPUCount();

  /// Calls Body(Begin, End) on ranges that cover [0, Count). Ranges are started
  /// in ascending order.
  void forEachRange(uint64_t Count,
                    llvm::function_ref<void(uint64_t, uint64_t)> Body);

private:
  struct Loop : llvm::ilist_node<Loop> {
    Loop(uint64_t Count, llvm::function_ref<void(uint64_t, uint64_t)> Body)
        : Count(Count), Body(Body) {}

    /// Takes ranges and runs them, until none is left to take.
    void run();

    const uint64_t Count;
    const llvm::function_ref<void(uint64_t, uint64_t)> Body;
    std::atomic<uint64_t> Next{0};
    std::condition_variable WorkersLeft;
    /// The rest is guarded by the pool's mutex.
    unsigned Workers = 0;
    bool IsOpen = true;
  };

  ThreadPool() = default;
  [[noreturn]] void work();
  /// Keeps more workers from joining \p Finished. The caller holds Mutex.
  void close(Loop &Finished);

  std::mutex Mutex;
  std::condition_variable HasLoop;
  /// The rest is guarded by Mutex.
  unsigned WorkerCount = 0;
  /// Loops that may have ranges left.
  llvm::simple_ilist<Loop> Open;
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_SUPPORT_THREADPOOL_H
