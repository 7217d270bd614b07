//===- TaskQueue.cpp - The thread behind a fake stream --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "FakeCUDA/TaskQueue.h"

#include <utility>

namespace fakecuda {

using Clock = std::chrono::steady_clock;

TaskQueue::~TaskQueue() {
  {
    std::lock_guard Lock(Mutex);
    IsStopping = true;
  }
  Changed.notify_one();
  Worker.join();
}

void TaskQueue::push(Work Task) {
  std::lock_guard Lock(Mutex);
  Entries.push_back({std::move(Task), {}});
  Changed.notify_one();
}

Mark TaskQueue::mark() {
  std::promise<Clock::time_point> Reached;
  Mark Result = Reached.get_future();
  std::lock_guard Lock(Mutex);
  if (Entries.empty())
    Reached.set_value(Clock::now());
  else
    Entries.back().Marks.push_back(std::move(Reached));
  return Result;
}

bool TaskQueue::isIdle() {
  std::lock_guard Lock(Mutex);
  return Entries.empty();
}

void TaskQueue::work() {
  std::unique_lock Lock(Mutex);
  for (;;) {
    Changed.wait(Lock, [&] { return !Entries.empty() || IsStopping; });
    if (Entries.empty())
      return;
    Work Task = std::move(Entries.front().Task);
    Lock.unlock();
    std::exchange(Task, nullptr)();
    Lock.lock();
    for (std::promise<Clock::time_point> &Reached : Entries.front().Marks)
      Reached.set_value(Clock::now());
    Entries.pop_front();
  }
}

} // namespace fakecuda
