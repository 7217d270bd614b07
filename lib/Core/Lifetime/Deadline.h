//===- Deadline.h - When a wait gives up ------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_LIFETIME_DEADLINE_H
#define STREAMEXECUTOR_LIB_CORE_LIFETIME_DEADLINE_H

#include "streamexecutor/Error.h"

#include <algorithm>
#include <chrono>
#include <thread>

namespace streamexecutor::detail {

/// A limit on the time that one call spends waiting.
class Deadline {
public:
  /// There is no limit.
  Deadline() = default;
  /// More than INT64_MAX stands for no limit.
  explicit Deadline(uint64_t Nanoseconds)
      : Limit(Nanoseconds <= INT64_MAX ? static_cast<int64_t>(Nanoseconds)
                                       : -1),
        Start(isSet() ? Clock::now() : Clock::time_point()) {}

  bool isSet() const { return Limit.count() >= 0; }
  bool leavesNoTime() const { return Limit.count() == 0; }

  /// Calls `Ask(bool Block)`, which says whether some work is done, until it is
  /// or the time is over. No driver's wait takes a limit, so with one this
  /// polls.
  template <typename F> Expected<bool> await(F Ask) const {
    for (;;) {
      if (Expected<bool> IsDone = Ask(!isSet()); !isSet() || !IsDone || *IsDone)
        return IsDone;
      // Sleeping for a share of the time so far bounds how late this returns.
      const std::chrono::nanoseconds Spent = Clock::now() - Start;
      if (Spent >= Limit)
        return false;
      if (Spent > std::chrono::microseconds(200))
        std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(
            {Spent / 8, Limit - Spent, std::chrono::milliseconds(1)}));
    }
  }

private:
  using Clock = std::chrono::steady_clock;

  std::chrono::nanoseconds Limit{-1};
  Clock::time_point Start;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_LIFETIME_DEADLINE_H
