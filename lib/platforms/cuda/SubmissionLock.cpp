//===- SubmissionLock.cpp - A graph's launch runs alone -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/SubmissionLock.h"

#include <cassert>
#include <chrono>
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <thread>
#include <unistd.h>

namespace streamexecutor::cuda {

static bool callMembarrier(int Command) {
  return syscall(SYS_membarrier, Command, 0, 0) == 0;
}

/// Whether one thread can have all the others execute a fence. If not, no lock
/// has a resident.
static bool canFenceAllThreads() {
  static const bool IsRegistered =
      callMembarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
  return IsRegistered;
}

void SubmissionLock::shareByCounting() {
  // This time the new resident still counts, in case there is an owner.
  if (void *None = nullptr;
      !Resident.load(std::memory_order_relaxed) && canFenceAllThreads())
    Resident.compare_exchange_strong(None, __builtin_thread_pointer());
  if (LLVM_LIKELY(!(State.fetch_add(1) & Exclusive)))
    return;
  leaveByCounting();
  std::lock_guard NoOwner(OwnerMutex);
  State.fetch_add(1, std::memory_order_acquire);
}

void SubmissionLock::leaveByCounting() {
  if (LLVM_LIKELY(State.fetch_sub(1, std::memory_order_release) !=
                  Exclusive + 1))
    return;
  std::lock_guard Lock(SleepMutex);
  SharersLeft.notify_one();
}

void SubmissionLock::evictResident() {
  // After the fence, either the resident sees this store, or its own is seen.
  IsResidentEvicted = true;
  [[maybe_unused]] const bool HasFenced =
      callMembarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
  assert(HasFenced && "the process has registered for it");
  while (IsResidentInside.load(std::memory_order_acquire))
    std::this_thread::sleep_for(std::chrono::microseconds(50));
}

void SubmissionLock::lock() {
  OwnerMutex.lock();
  if (State.fetch_or(Exclusive)) {
    std::unique_lock Lock(SleepMutex);
    SharersLeft.wait(Lock, [&] {
      return State.load(std::memory_order_acquire) == Exclusive;
    });
  }
  if (Resident && !isResident() && !IsResidentEvicted)
    evictResident();
}

void SubmissionLock::unlock() {
  State.fetch_and(~Exclusive, std::memory_order_release);
  OwnerMutex.unlock();
}

} // namespace streamexecutor::cuda
