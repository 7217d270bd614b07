//===- TaskQueue.h - The thread behind a fake stream ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_FAKECUDA_TASKQUEUE_H
#define STREAMEXECUTOR_UNITTESTS_FAKECUDA_TASKQUEUE_H

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

namespace fakecuda {

using Work = std::function<void()>;

/// A point in a queue. It becomes ready with the time at which it was reached.
using Mark = std::shared_future<std::chrono::steady_clock::time_point>;

inline bool isReached(const Mark &M) {
  return M.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

/// Runs tasks in order on a thread of its own.
class TaskQueue {
public:
  /// Runs the tasks that are left.
  ~TaskQueue();

  void push(Work Task);
  /// A mark after the tasks queued so far.
  Mark mark();
  /// True from the moment that a mark after the last task is reached.
  bool isIdle();

private:
  struct Entry {
    Work Task;
    /// The marks that follow it directly.
    std::vector<std::promise<std::chrono::steady_clock::time_point>> Marks;
  };

  void work();

  std::mutex Mutex;
  std::condition_variable Changed;
  /// The first is running. Both are guarded by Mutex.
  std::deque<Entry> Entries;
  bool IsStopping = false;
  std::thread Worker{[this] { work(); }};
};

} // namespace fakecuda

#endif // STREAMEXECUTOR_UNITTESTS_FAKECUDA_TASKQUEUE_H
