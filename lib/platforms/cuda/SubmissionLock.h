//===- SubmissionLock.h - A graph's launch runs alone -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_SUBMISSIONLOCK_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_SUBMISSIONLOCK_H

#include "llvm/Support/Compiler.h"

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace streamexecutor::cuda {

/// The driver has a race: if one thread launches a graph on a stream while
/// another submits to that stream, the work sometimes runs out of order. The
/// tests in unittests/platforms/cuda/GraphRaceTest.cpp show it with driver
/// calls alone, and show that this lock prevents it.
///
/// A graph's launch holds the lock exclusively, and all other submissions share
/// it. The driver may block a submission for as long as the stream is full, so
/// waiters sleep. The lock is not recursive.
///
/// Even two atomic instructions show in the time of a launch. So the first
/// thread to share the lock, its *resident*, uses plain stores instead. That
/// ends for good when another thread first takes the lock exclusively.
class SubmissionLock {
public:
  void lock_shared() {
    if (LLVM_LIKELY(isResident())) {
      IsResidentInside.store(true, std::memory_order_relaxed);
      // evictResident() makes this a full fence, when one is needed.
      std::atomic_signal_fence(std::memory_order_seq_cst);
      if (LLVM_LIKELY(!IsResidentEvicted.load(std::memory_order_relaxed)))
        return;
      IsResidentInside.store(false, std::memory_order_release);
    }
    shareByCounting();
  }
  void unlock_shared() {
    if (LLVM_LIKELY(isResident() &&
                    IsResidentInside.load(std::memory_order_relaxed)))
      return IsResidentInside.store(false, std::memory_order_release);
    leaveByCounting();
  }

  void lock();
  void unlock();

private:
  static constexpr uint32_t Exclusive = 1U << 31;

  bool isResident() const {
    return Resident.load(std::memory_order_relaxed) ==
           __builtin_thread_pointer();
  }
  void shareByCounting();
  void leaveByCounting();
  void evictResident();

  /// The resident's thread pointer. It is set once.
  std::atomic<void *> Resident{nullptr};
  /// Only the resident writes this.
  std::atomic<bool> IsResidentInside{false};
  std::atomic<bool> IsResidentEvicted{false};
  /// The number of other sharers, and the Exclusive bit.
  std::atomic<uint32_t> State{0};
  /// Held by the exclusive owner, from before it sets the bit until after it
  /// clears it.
  std::mutex OwnerMutex;
  /// The owner sleeps on these until the last sharer has left.
  std::mutex SleepMutex;
  std::condition_variable SharersLeft;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_SUBMISSIONLOCK_H
