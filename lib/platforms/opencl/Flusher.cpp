//===- Flusher.cpp - Flushing queues a little later -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/opencl/Flusher.h"
#include "Support/ThreadPool.h"
#include "platforms/opencl/NativeQueue.h"

#include <condition_variable>
#include <mutex>
#include <pthread.h>
#include <thread>
#include <utility>
#include <vector>

namespace streamexecutor::opencl {
namespace {

class Flusher {
public:
  bool add(std::weak_ptr<NativeQueue> Queue) {
    std::unique_lock Lock(Mutex);
    if (!HasStarted) {
      auto Work = [](void *Self) -> void * {
        static_cast<Flusher *>(Self)->work();
      };
      const auto Thread = llvm::expectedToOptional(startThread(Work, this));
      if (!Thread)
        return false;
      pthread_detach(*Thread);
      HasStarted = true;
    }
    Waiting.push_back(std::move(Queue));
    Lock.unlock();
    HasQueue.notify_one();
    return true;
  }

private:
  /// Resting between rounds lets commands gather, and spares a busy producer
  /// the cost of waking this thread.
  [[noreturn]] void work() {
    for (;;) {
      std::this_thread::sleep_for(FlushDelay);
      for (const std::weak_ptr<NativeQueue> &Queue : takeWaiting())
        if (const std::shared_ptr<NativeQueue> Live = Queue.lock())
          Live->flushIfDue();
    }
  }

  /// Sleeps until there is at least one.
  std::vector<std::weak_ptr<NativeQueue>> takeWaiting() {
    std::unique_lock Lock(Mutex);
    HasQueue.wait(Lock, [this] { return !Waiting.empty(); });
    return std::exchange(Waiting, {});
  }

  std::mutex Mutex;
  std::condition_variable HasQueue;
  /// The rest is guarded by Mutex.
  bool HasStarted = false;
  std::vector<std::weak_ptr<NativeQueue>> Waiting;
};

} // namespace

bool flushLater(std::weak_ptr<NativeQueue> Queue) {
  // Never destroyed, as its thread runs until the process ends.
  static auto *Instance = new Flusher;
  return Instance->add(std::move(Queue));
}

} // namespace streamexecutor::opencl
