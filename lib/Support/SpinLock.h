//===- SpinLock.h - A lock for short sections -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_SUPPORT_SPINLOCK_H
#define STREAMEXECUTOR_LIB_SUPPORT_SPINLOCK_H

#include "llvm/Support/Compiler.h"

#include <atomic>
#include <thread>

namespace streamexecutor {

/// For sections of a few nanoseconds, whose cost std::mutex would double.
class SpinLock {
public:
  bool try_lock() { return !IsHeld.exchange(true, std::memory_order_acquire); }
  void lock() {
    while (LLVM_UNLIKELY(!try_lock()))
      std::this_thread::yield();
  }
  void unlock() { IsHeld.store(false, std::memory_order_release); }

private:
  std::atomic<bool> IsHeld{false};
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_SUPPORT_SPINLOCK_H
