//===- Grid.h - Running a grid's blocks -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CPU_GRID_H
#define STREAMEXECUTOR_LIB_CPU_GRID_H

#include "Support/Structs.h"
#include "llvm/Support/MathExtras.h"

#include <cstdint>
#include <cstdlib>
#include <memory>

namespace streamexecutor::cpu {

/// Sets \p Index to the position of block number \p Linear. X varies fastest.
inline void setBlockIndex(uint32_t (&Index)[3], const uint32_t (&Grid)[3],
                          uint64_t Linear) {
  setExtents(Index, Linear % Grid[0], Linear / Grid[0] % Grid[1],
             Linear / Grid[0] / Grid[1]);
}

inline void advanceBlockIndex(uint32_t (&Index)[3], const uint32_t (&Grid)[3]) {
  for (int I = 0; I < 3 && ++Index[I] == Grid[I]; ++I)
    Index[I] = 0;
}

/// Uninitialized memory of the calling thread, aligned to 1024 bytes. It is
/// valid until the thread's next call, and null if the system has too little.
inline char *getThreadScratch(size_t Bytes) {
  constexpr size_t Alignment = 1024;
  thread_local std::unique_ptr<void, void (*)(void *)> Memory(nullptr,
                                                              std::free);
  thread_local size_t Capacity = 0;
  if (!Memory || Bytes > Capacity) {
    Capacity = llvm::alignTo(Bytes + 1, Alignment);
    // The old memory goes first, so that both are never needed at once.
    Memory.reset();
    Memory.reset(std::aligned_alloc(Alignment, Capacity));
  }
  return static_cast<char *>(Memory.get());
}

} // namespace streamexecutor::cpu

#endif // STREAMEXECUTOR_LIB_CPU_GRID_H
