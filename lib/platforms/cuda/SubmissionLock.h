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
/// it. Sharing costs two atomic instructions, where std::shared_mutex would
/// show in the time of a launch. The driver may block a submission for as long
/// as the stream is full, so waiters sleep. The lock is not recursive.
class SubmissionLock {
public:
  void lock_shared() {
    if (LLVM_UNLIKELY(State.fetch_add(1, std::memory_order_acquire) &
                      Exclusive))
      waitToShare();
  }
  void unlock_shared() {
    if (LLVM_UNLIKELY(State.fetch_sub(1, std::memory_order_release) ==
                      Exclusive + 1))
      wakeOwner();
  }

  void lock();
  void unlock();

private:
  static constexpr uint32_t Exclusive = 1U << 31;

  void waitToShare();
  void wakeOwner();

  /// The number of sharers, and the Exclusive bit.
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
