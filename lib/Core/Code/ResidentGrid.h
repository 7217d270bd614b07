//===- ResidentGrid.h - The largest cooperative grid ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_CODE_RESIDENTGRID_H
#define STREAMEXECUTOR_LIB_CORE_CODE_RESIDENTGRID_H

#include "Support/Structs.h"

#include <atomic>

namespace streamexecutor::detail {

/// The platform's latest answer to how many of a kernel's blocks can be
/// resident at once, so that repeating a cooperative launch does not ask again.
class ResidentGrid {
public:
  void remember(uint64_t Threads, uint64_t SharedBytes, uint64_t Blocks) {
    if (Threads <= Mask && SharedBytes <= UINT32_MAX)
      Word.store(SharedBytes << 32 | Threads << 16 | std::min(Blocks, Mask),
                 std::memory_order_relaxed);
  }

  /// False if the grid is too large, or if the answer was for another block.
  bool admits(const SE_Launch &Launch) const {
    const uint64_t Known = Word.load(std::memory_order_relaxed);
    return Launch.Arguments->SharedBytes == Known >> 32 &&
           getVolume(Launch.Block) == (Known >> 16 & Mask) &&
           getVolume(Launch.Grid) <= (Known & Mask);
  }

private:
  static constexpr uint64_t Mask = 0xFFFF;

  /// From the top: 32 bits of shared bytes, 16 of threads and 16 of blocks.
  std::atomic<uint64_t> Word{0};
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_CODE_RESIDENTGRID_H
