//===- HeldProducer.h - A thread that outruns a stream ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_CPU_HELDPRODUCER_H
#define STREAMEXECUTOR_UNITTESTS_CPU_HELDPRODUCER_H

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>
#include <utility>

namespace streamexecutor::conformance {

/// Calls a function on a thread of its own, up to MostCalls times or until it
/// is stopped.
class HeldProducer {
public:
  /// Far more than any stream should accept.
  static constexpr size_t MostCalls = 400000;

  explicit HeldProducer(std::function<void()> Produce)
      : Thread([this, Produce = std::move(Produce)] {
          for (; !IsStopping && Calls < MostCalls; ++Calls)
            Produce();
        }) {}

  /// Returns the number of calls once it has stopped rising. No call can tell
  /// that another thread is blocked, so this polls. A thread that is merely
  /// slow makes the result lower, and is given far longer to reach \p Least.
  size_t waitUntilHeld(size_t Least) {
    size_t Seen = 0;
    for (int Stalls = 0; Stalls < (Seen < Least ? 1000 : 3);) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      const size_t Now = Calls;
      Stalls = std::exchange(Seen, Now) == Now ? Stalls + 1 : 0;
    }
    return Seen;
  }

  /// \p Unblock must let the call that is being held return.
  size_t stop(const std::function<void()> &Unblock) {
    IsStopping = true;
    Unblock();
    Thread.join();
    return Calls;
  }

private:
  std::atomic<size_t> Calls{0};
  std::atomic<bool> IsStopping{false};
  std::thread Thread;
};

} // namespace streamexecutor::conformance

#endif // STREAMEXECUTOR_UNITTESTS_CPU_HELDPRODUCER_H
