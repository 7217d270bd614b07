//===- SubmissionLock.cpp - A graph's launch runs alone -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/SubmissionLock.h"

namespace streamexecutor::cuda {

void SubmissionLock::waitToShare() {
  unlock_shared();
  std::lock_guard NoOwner(OwnerMutex);
  State.fetch_add(1, std::memory_order_acquire);
}

void SubmissionLock::wakeOwner() {
  std::lock_guard Lock(SleepMutex);
  SharersLeft.notify_one();
}

void SubmissionLock::lock() {
  OwnerMutex.lock();
  if (!State.fetch_or(Exclusive, std::memory_order_acquire))
    return;
  std::unique_lock Lock(SleepMutex);
  SharersLeft.wait(
      Lock, [&] { return State.load(std::memory_order_acquire) == Exclusive; });
}

void SubmissionLock::unlock() {
  State.fetch_and(~Exclusive, std::memory_order_release);
  OwnerMutex.unlock();
}

} // namespace streamexecutor::cuda
