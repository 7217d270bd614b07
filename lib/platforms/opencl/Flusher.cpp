//===- Flusher.cpp - Flushing queues a little later -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/opencl/Flusher.h"
#include "Support/ThreadPool.h"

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
  bool add(llvm::unique_function<void()> Flush) {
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
    Waiting.push_back(std::move(Flush));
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
      for (llvm::unique_function<void()> &Flush : takeWaiting())
        Flush();
    }
  }

  /// Sleeps until there is at least one.
  std::vector<llvm::unique_function<void()>> takeWaiting() {
    std::unique_lock Lock(Mutex);
    HasQueue.wait(Lock, [this] { return !Waiting.empty(); });
    return std::exchange(Waiting, {});
  }

  std::mutex Mutex;
  std::condition_variable HasQueue;
  /// The rest is guarded by Mutex.
  bool HasStarted = false;
  std::vector<llvm::unique_function<void()>> Waiting;
};

} // namespace

bool flushLater(llvm::unique_function<void()> Flush) {
  // Never destroyed, as its thread runs until the process ends.
  static auto *Instance = new Flusher;
  return Instance->add(std::move(Flush));
}

} // namespace streamexecutor::opencl
