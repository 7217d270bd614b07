//===- QueuePool.cpp - Idle work queues, kept for reuse -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CPU/QueuePool.h"
#include "llvm/Support/BuryPointer.h"

#include <utility>

namespace streamexecutor::cpu {

QueuePool::~QueuePool() {
  if (isInherited())
    for (std::unique_ptr<WorkQueue> &Each : Idle)
      llvm::BuryPointer(std::move(Each));
}

Expected<std::unique_ptr<WorkQueue>> QueuePool::take() {
  if (!isInherited())
    if (std::lock_guard Lock(Mutex); !Idle.empty())
      return Idle.pop_back_val();
  auto Queue = std::make_unique<WorkQueue>();
  if (Error E = Queue->start())
    return E;
  return Queue;
}

void QueuePool::give(std::unique_ptr<WorkQueue> Queue) {
  if (isInherited())
    return;
  Queue->drain();
  if (std::lock_guard Lock(Mutex); Idle.size() < MaxIdle)
    Idle.push_back(std::move(Queue));
}

} // namespace streamexecutor::cpu
