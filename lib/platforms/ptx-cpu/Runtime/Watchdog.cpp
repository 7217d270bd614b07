//===- Watchdog.cpp - Noticing a launch that runs too long ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Runtime/Watchdog.h"
#include "Support/ThreadPool.h"

#include <algorithm>

namespace streamexecutor::ptxcpu {

Watchdog::Watch::Watch(Watchdog &Owner, llvm::StringRef KernelName)
    : Owner(Owner), KernelName(KernelName) {
  if (!Owner.Thread)
    return;
  const std::lock_guard Lock(Owner.Mutex);
  Deadline = std::chrono::steady_clock::now() + Owner.Limit;
  Owner.Running.push_back(*this);
}

Watchdog::Watch::~Watch() {
  if (!Owner.Thread)
    return;
  const std::lock_guard Lock(Owner.Mutex);
  Owner.Running.remove(*this);
}

Watchdog::~Watchdog() {
  if (!Thread)
    return;
  {
    const std::lock_guard Lock(Mutex);
    IsStopping = true;
  }
  Stopping.notify_one();
  pthread_join(*Thread, nullptr);
}

Error Watchdog::start(std::chrono::duration<double> NewLimit, Alarm NewAlarm) {
  // A shorter limit would keep the idle thread busy.
  Limit =
      std::max<decltype(Limit)>(std::chrono::ceil<decltype(Limit)>(NewLimit),
                                std::chrono::milliseconds(1));
  OnExpiry = std::move(NewAlarm);
  auto Work = [](void *Self) -> void * {
    static_cast<Watchdog *>(Self)->work();
    return nullptr;
  };
  return startThread(Work, this).moveInto(Thread);
}

void Watchdog::work() {
  // A launch that starts during a sleep expires after it, so none has to wake
  // this thread.
  for (std::unique_lock Lock(Mutex); !IsStopping;) {
    const auto Now = std::chrono::steady_clock::now();
    const auto Next = Running.empty() ? Now + Limit : Running.front().Deadline;
    if (Next <= Now)
      return OnExpiry(Running.front().KernelName);
    Stopping.wait_until(Lock, Next);
  }
}

} // namespace streamexecutor::ptxcpu
