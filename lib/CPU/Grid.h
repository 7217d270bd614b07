//===- Grid.h - Running a grid's blocks -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CPU_GRID_H
#define STREAMEXECUTOR_LIB_CPU_GRID_H

#include "Support/Structs.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Alignment.h"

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
/// valid until the thread's next call.
inline char *getThreadScratch(size_t Bytes) {
  constexpr size_t Alignment = 1024;
  thread_local llvm::SmallVector<char, 0> Storage;
  Storage.clear();
  Storage.resize_for_overwrite(Bytes + Alignment);
  return Storage.data() +
         llvm::offsetToAlignedAddr(Storage.data(), llvm::Align(Alignment));
}

} // namespace streamexecutor::cpu

#endif // STREAMEXECUTOR_LIB_CPU_GRID_H
