//===- Unloader.cpp - Unloading modules in the background -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Unloader.h"
#include "Support/ThreadPool.h"
#include "platforms/cuda/Context.h"
#include "llvm/ADT/SmallPtrSet.h"

#include <chrono>
#include <cstdlib>
#include <unistd.h>
#include <utility>

namespace streamexecutor::cuda {

/// A platform's devices stay open until the process ends, and no thread may be
/// inside the driver when that shuts down. The driver is started before any
/// device, so its exit handler runs after this one.
struct Unloader::Registry {
  /// Never destroyed, since a static object may close a device at exit.
  static Registry &get() {
    static auto *Instance = new Registry;
    return *Instance;
  }

  Registry() {
    std::atexit([] { get().stopAll(); });
  }

  void stopAll() {
    // The child of a fork has none of the threads, and may find locks held.
    if (getpid() != Process)
      return;
    std::lock_guard Lock(Mutex);
    for (Unloader *Each : Live)
      Each->stop();
  }

  const pid_t Process = getpid();
  std::mutex Mutex;
  /// Guarded by Mutex.
  llvm::SmallPtrSet<Unloader *, 8> Live;
};

Unloader::Unloader(CUcontext Context) : Context(Context) {
  std::lock_guard Lock(Registry::get().Mutex);
  Registry::get().Live.insert(this);
}

Unloader::~Unloader() {
  stop();
  std::lock_guard Lock(Registry::get().Mutex);
  Registry::get().Live.erase(this);
}

bool Unloader::start() {
  auto Work = [](void *Self) -> void * {
    static_cast<Unloader *>(Self)->work();
    return nullptr;
  };
  if (!Worker && !IsStopped)
    consumeError(startThread(Work, this).moveInto(Worker));
  return Worker.has_value();
}

void Unloader::stop() {
  std::unique_lock Lock(Mutex);
  IsStopped = true;
  const std::optional<pthread_t> Running = std::exchange(Worker, std::nullopt);
  Changed.notify_all();
  Lock.unlock();
  if (Running)
    pthread_join(*Running, nullptr);
}

void Unloader::work() {
  std::unique_lock Lock(Mutex);
  for (;;) {
    Changed.wait(Lock, [&] { return !Pending.empty() || IsStopped; });
    if (Pending.empty())
      return;
    OwnedModule Next = std::move(Pending.front());
    Pending.pop_front();
    Lock.unlock();
    {
      const ContextScope Scope(Context);
      Next.reset();
    }
    Lock.lock();
    ++LastUnloaded;
    Changed.notify_all();
  }
}

void Unloader::unload(OwnedModule Module, bool MayHaveVariables) {
  std::unique_lock Lock(Mutex);
  if (!start()) {
    Lock.unlock();
    Module.reset();
    return;
  }
  Pending.push_back(std::move(Module));
  const uint64_t Number = ++LastGiven;
  if (MayHaveVariables)
    LastWithVariables = Number;
  Changed.notify_all();

  // An idle device needs a fraction of this. The caller then finds the memory
  // free and the thread out of the driver, as if it had made the call itself.
  constexpr std::chrono::milliseconds Grace(2);
  if (LastUnloaded + 1 == Number)
    Changed.wait_for(Lock, Grace, [&] { return LastUnloaded >= Number; });
}

void Unloader::waitForAll() {
  std::unique_lock Lock(Mutex);
  Changed.wait(Lock, [&, Last = LastGiven] { return LastUnloaded >= Last; });
}

bool Unloader::waitForVariables() {
  std::unique_lock Lock(Mutex);
  const uint64_t Last = LastWithVariables;
  if (LastUnloaded >= Last)
    return false;
  Changed.wait(Lock, [&] { return LastUnloaded >= Last; });
  return true;
}

} // namespace streamexecutor::cuda
