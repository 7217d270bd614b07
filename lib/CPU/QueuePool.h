//===- QueuePool.h - Idle work queues, kept for reuse -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CPU_QUEUEPOOL_H
#define STREAMEXECUTOR_LIB_CPU_QUEUEPOOL_H

#include "CPU/WorkQueue.h"
#include "llvm/ADT/SmallVector.h"

#include <memory>
#include <mutex>
#include <unistd.h>

namespace streamexecutor::cpu {

/// Keeps a few queues whose threads are running, since starting and joining a
/// thread costs many times what a launch does.
class QueuePool {
public:
  static constexpr size_t MaxIdle = 4;

  /// Joins the threads.
  ~QueuePool();

  /// Gives a queue that was kept, or else starts one.
  Expected<std::unique_ptr<WorkQueue>> take();
  /// Waits for the tasks of \p Queue. Then keeps it, if there is room.
  void give(std::unique_ptr<WorkQueue> Queue);

private:
  /// The child of a fork has none of the threads, and may find Mutex held.
  bool isInherited() const { return getpid() != Process; }

  const pid_t Process = getpid();
  std::mutex Mutex;
  /// Guarded by Mutex.
  llvm::SmallVector<std::unique_ptr<WorkQueue>, MaxIdle> Idle;
};

} // namespace streamexecutor::cpu

#endif // STREAMEXECUTOR_LIB_CPU_QUEUEPOOL_H
