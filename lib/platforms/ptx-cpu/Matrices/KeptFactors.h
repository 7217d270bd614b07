//===- KeptFactors.h - Factors that products share --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_MATRICES_KEPTFACTORS_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_MATRICES_KEPTFACTORS_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Allocator.h"

namespace streamexecutor::ptxcpu {

/// The B operands of one block's wgmmas, as floats. A program may not change a
/// factor until it has waited for the product, and a wait makes the warpgroup
/// meet. So between meetings, each factor is converted once for all warps.
class KeptFactors {
public:
  struct Place {
    /// Null if there is no more room.
    float *Floats = nullptr;
    bool IsFilled = false;
  };

  /// \p Kind has all else that decides the floats. The caller must fill a place
  /// that is not filled.
  Place find(uint64_t Descriptor, uint32_t Kind, size_t Count) {
    for (const Entry &Known : Entries)
      if (Known.Descriptor == Descriptor && Known.Kind == Kind)
        return {Known.Floats, true};
    if (Entries.size() == MaxCount)
      return {};
    Entries.push_back(
        {Descriptor, Kind,
         static_cast<float *>(Memory.Allocate(Count * sizeof(float), 64))});
    return {Entries.back().Floats, false};
  }

  void clear() {
    Entries.clear();
    Memory.Reset();
  }

private:
  /// More would not stay in the processor's cache.
  static constexpr size_t MaxCount = 16, SlabBytes = 528 << 10;

  struct Entry {
    uint64_t Descriptor;
    uint32_t Kind;
    float *Floats;
  };

  llvm::SmallVector<Entry, MaxCount> Entries;
  llvm::BumpPtrAllocatorImpl<llvm::MallocAllocator, SlabBytes> Memory;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_MATRICES_KEPTFACTORS_H
