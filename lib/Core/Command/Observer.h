//===- Observer.h - Seeing each command that is submitted -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_COMMAND_OBSERVER_H
#define STREAMEXECUTOR_LIB_CORE_COMMAND_OBSERVER_H

#include "Core/Command/Command.h"

namespace streamexecutor::detail {

/// Sees all work, on every device, while it is enabled. Meanwhile no launch
/// takes the quick path. An observer is never destroyed, and is called from
/// many threads at once with no lock held.
class Observer {
public:
  /// Calls \p Submit once, and returns its result. That queues \p C on \p On
  /// or, if \p On is null, runs a synchronous copy to its end. Once it has, the
  /// user's code may have destroyed what \p C points to.
  virtual Error observe(DeviceImpl &Device, Timeline *On, const Command &C,
                        llvm::function_ref<Error()> Submit) = 0;

  /// The host has waited for all the work of \p On.
  virtual void noteWait(Timeline &On) = 0;

  static bool isAnyEnabled() {
    return ProcessState.load(std::memory_order_relaxed) >= OneObserver;
  }

  /// Calls \p Submit through each observer that is enabled.
  template <typename F>
  static Error observeAll(DeviceImpl &Device, Timeline *On, const Command &C,
                          F Submit) {
    return LLVM_LIKELY(!isAnyEnabled())
               ? Submit()
               : observeFrom(First.load(), Device, On, C, Submit);
  }
  static void noteWaitToAll(Timeline &On);

protected:
  Observer() = default;
  ~Observer() = default;

  /// Calls do not overlap.
  void setEnabled(bool Enable);

private:
  static Error observeFrom(Observer *Next, DeviceImpl &Device, Timeline *On,
                           const Command &C,
                           llvm::function_ref<Error()> Submit);

  /// A list of all that were ever enabled, which only grows.
  static inline std::atomic<Observer *> First{nullptr};
  Observer *Next = nullptr;
  bool IsListed = false;
  std::atomic<bool> IsEnabled{false};
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_COMMAND_OBSERVER_H
