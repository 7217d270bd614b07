//===- KernelDrops.h - Objects that host kernels have dropped ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_BASE_KERNELDROPS_H
#define STREAMEXECUTOR_LIB_CORE_BASE_KERNELDROPS_H

#include "Core/Base/Object.h"

namespace streamexecutor::detail {

/// A host kernel may start before the call that launched it returns, and drop
/// that call's stream or arguments. So what kernels drop is held until every
/// launch call that had begun by then has returned. This costs a launch one
/// counter, where keeping its objects alive would cost one for each.
///
/// There are two counters. New calls use one, so that the other falls to zero
/// even if calls never stop.
class KernelDrops {
public:
  /// A launch call adds one to this while it lasts.
  std::atomic<uint32_t> &getCallCount() {
    return *Current.load(std::memory_order_relaxed);
  }

  DropList &getList() { return Fresh; }
  bool isEmpty() const {
    return Fresh.isEmpty() && !IsHolding.load(std::memory_order_relaxed);
  }

  /// The objects that no call can still be using.
  std::vector<Object *> takeUnused();

private:
  std::atomic<uint32_t> Calls[2] = {};
  std::atomic<std::atomic<uint32_t> *> Current{Calls};
  DropList Fresh;
  std::atomic<bool> IsHolding{false};

  LeafMutex Mutex;
  /// The rest is guarded by Mutex.
  std::vector<Object *> Held;
  /// Whether each counter has been zero since Held was last added to.
  bool WasZero[2] = {};
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_BASE_KERNELDROPS_H
