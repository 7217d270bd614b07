//===- SubmissionLock.h - A graph's launch runs alone -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_SUBMISSIONLOCK_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_SUBMISSIONLOCK_H

#include "llvm/Support/Compiler.h"

#include <atomic>
#include <cstdint>
#include <mutex>
#include <thread>

namespace streamexecutor::cuda {

/// While one thread launches a graph on a stream, what another gives that
/// stream now and then runs out of order. So a graph's launch holds this alone,
/// and all other submissions share it. Sharing is two instructions, where
/// std::shared_mutex would show in the time of a launch. It is not recursive.
class SubmissionLock {
public:
  void lock_shared() {
    while (LLVM_UNLIKELY(State.fetch_add(1, std::memory_order_acquire) &
                         Exclusive)) {
      unlock_shared();
      std::lock_guard Wait(Mutex);
    }
  }
  void unlock_shared() { State.fetch_sub(1, std::memory_order_release); }

  void lock() {
    Mutex.lock();
    State.fetch_or(Exclusive, std::memory_order_relaxed);
    while (State.load(std::memory_order_acquire) != Exclusive)
      std::this_thread::yield();
  }
  void unlock() {
    State.fetch_and(~Exclusive, std::memory_order_release);
    Mutex.unlock();
  }

private:
  static constexpr uint32_t Exclusive = 1U << 31;

  /// The number of sharers, and whether Mutex has an owner who excludes them.
  std::atomic<uint32_t> State{0};
  std::mutex Mutex;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_SUBMISSIONLOCK_H
