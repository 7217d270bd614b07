//===- Watchdog.h - Noticing a launch that runs too long ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_WATCHDOG_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_WATCHDOG_H

#include "streamexecutor/Error.h"
#include "llvm/ADT/FunctionExtras.h"
#include "llvm/ADT/simple_ilist.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <pthread.h>

namespace streamexecutor::ptxcpu {

/// Reports the first launch that outlasts a limit, from a thread of its own.
class Watchdog {
public:
  /// Is given the kernel's name.
  using Alarm = llvm::unique_function<void(llvm::StringRef)>;

  /// Times one launch, for as long as it lives.
  class Watch : public llvm::ilist_node<Watch> {
  public:
    Watch(Watchdog &Owner, llvm::StringRef KernelName);
    Watch(const Watch &) = delete;
    Watch &operator=(const Watch &) = delete;
    ~Watch();

  private:
    friend Watchdog;
    Watchdog &Owner;
    const llvm::StringRef KernelName;
    std::chrono::steady_clock::time_point Deadline;
  };

  Watchdog() = default;
  ~Watchdog();

  /// Until this is called, a watch does nothing. It must precede any watch.
  Error start(std::chrono::duration<double> NewLimit, Alarm NewAlarm);

private:
  void work();

  std::chrono::steady_clock::duration Limit{};
  Alarm OnExpiry;
  std::optional<pthread_t> Thread;

  std::mutex Mutex;
  std::condition_variable Stopping;
  /// The rest is guarded by Mutex. The earliest deadline is first.
  llvm::simple_ilist<Watch> Running;
  bool IsStopping = false;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_WATCHDOG_H
