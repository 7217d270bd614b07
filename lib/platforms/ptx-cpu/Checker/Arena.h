//===- Arena.h - Zeroed memory that is freed all at once --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_ARENA_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_ARENA_H

#include "CPU/HugePages.h"

#include <algorithm>
#include <cassert>
#include <cstdlib>
#include <memory>
#include <utility>
#include <vector>

namespace streamexecutor::ptxcpu {

/// Unlike llvm::BumpPtrAllocator, it survives a lack of memory, and soon grows
/// to huge pages.
class Arena {
public:
  static constexpr size_t MaxRequest = 32 << 10;

  /// Null if there is too little. \p Bytes is a multiple of the alignment.
  char *allocate(size_t Bytes) {
    assert(Bytes <= MaxRequest);
    if (LLVM_UNLIKELY(Left < Bytes) && !grow())
      return nullptr;
    Left -= Bytes;
    return std::exchange(Next, Next + Bytes);
  }

private:
  bool grow() {
    constexpr size_t MaxSlabBytes = 64 << 20;
    auto *Slab = static_cast<char *>(std::calloc(SlabBytes, 1));
    if (!Slab)
      return false;
    cpu::askForHugePages(Slab, SlabBytes);
    Slabs.emplace_back(Next = Slab, std::free);
    Left = std::exchange(SlabBytes, std::min(4 * SlabBytes, MaxSlabBytes));
    return true;
  }

  std::vector<std::unique_ptr<char, void (*)(void *)>> Slabs;
  char *Next = nullptr;
  size_t Left = 0, SlabBytes = MaxRequest;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_ARENA_H
