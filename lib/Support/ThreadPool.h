//===- ThreadPool.h - Loops spread over the CPUs --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_SUPPORT_THREADPOOL_H
#define STREAMEXECUTOR_LIB_SUPPORT_THREADPOOL_H

#include "streamexecutor/Error.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <pthread.h>
#include <vector>

namespace streamexecutor {

/// Unlike std::thread, this fails with an error when the system has no more.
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
  struct Loop;

  ThreadPool() = default;
  [[noreturn]] void work();

  std::mutex Mutex;
  std::condition_variable HasLoop;
  std::condition_variable WorkerLeft;
  /// The rest is guarded by Mutex.
  unsigned WorkerCount = 0;
  /// Loops that may have ranges left.
  std::vector<Loop *> Open;
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_SUPPORT_THREADPOOL_H
