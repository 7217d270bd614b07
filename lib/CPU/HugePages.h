//===- HugePages.h - Large memory with few TLB misses -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CPU_HUGEPAGES_H
#define STREAMEXECUTOR_LIB_CPU_HUGEPAGES_H

#include "llvm/Support/Alignment.h"

#include <sys/mman.h>

namespace streamexecutor::cpu {

/// Has the system use huge pages for as much of the memory as it can.
inline void askForHugePages(void *Memory, size_t Bytes) {
  constexpr size_t HugePage = 2 << 20;
  if (const size_t Skipped =
          llvm::offsetToAlignedAddr(Memory, llvm::Align(HugePage));
      Bytes >= Skipped + HugePage)
    madvise(static_cast<char *>(Memory) + Skipped,
            llvm::alignDown(Bytes - Skipped, HugePage), MADV_HUGEPAGE);
}

} // namespace streamexecutor::cpu

#endif // STREAMEXECUTOR_LIB_CPU_HUGEPAGES_H
