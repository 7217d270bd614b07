//===- Shadow.h - What the checker keeps of an object -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_BASE_SHADOW_H
#define STREAMEXECUTOR_LIB_CORE_BASE_SHADOW_H

#include <atomic>

namespace streamexecutor::detail {

/// Set for good once SE_CHECK=1 has been read, which is before any stream is
/// made.
inline std::atomic<bool> CheckerIsOn{false};

inline bool isChecking() {
  return __builtin_expect(CheckerIsOn.load(std::memory_order_acquire), false);
}

/// The checker's own state of an object in a lower layer, which owns it.
class Shadow {
public:
  Shadow() = default;
  Shadow(const Shadow &) = delete;
  Shadow &operator=(const Shadow &) = delete;
  virtual ~Shadow() = default;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_BASE_SHADOW_H
