//===- Speculation.h - Checking a launch on all cores -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Findings must be the same each time, so they come from a run on one thread
/// of the host. But most launches have none, and their clusters keep apart. So
/// a launch is first run on all cores, as a *speculation*. If that ends well,
/// no cluster has seen another's writes, and each has done just what it would
/// in order. At the first finding, failure or meeting of two clusters, it is
/// abandoned: its writes are undone, and the launch runs again in order.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_SPECULATION_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_SPECULATION_H

#include "platforms/ptx-cpu/Checker/Arena.h"
#include "platforms/ptx-cpu/Checker/Findings.h"
#include "platforms/ptx-cpu/Checker/Heap.h"

namespace streamexecutor::ptxcpu {

/// One thread's part in a speculation.
class Speculation {
public:
  /// All parts share \p IsAbandoned. This one may save \p MaxBytes.
  Speculation(std::atomic<bool> &IsAbandoned, size_t MaxBytes)
      : IsAbandoned(IsAbandoned), Room(MaxBytes) {}

  /// A thread that has seen this makes no more writes to global memory.
  bool isAbandoned() const {
    return IsAbandoned.load(std::memory_order_relaxed);
  }
  void abandon() { IsAbandoned = true; }
  /// Abandons it at any finding.
  FindingSink getSink();

  /// Comes before the launch's first write to the bytes, which lie in one page.
  /// \p Backing has them, or is null. If there is no room to save them, it
  /// abandons.
  void save(const HeapBlock *Backing, uint64_t Address, uint32_t Bytes);
  /// Puts back all that was saved. No byte is saved twice, so the parts may be
  /// undone in any order.
  void undo(const Heap &Memory);

private:
  /// The bytes follow it, and then their states unless all were defined.
  struct Entry {
    const Entry *Previous;
    uint64_t Address;
    uint32_t Bytes;
    bool HasStates;
  };

  std::atomic<bool> &IsAbandoned;
  size_t Room;
  Arena Log;
  const Entry *Latest = nullptr;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_SPECULATION_H
