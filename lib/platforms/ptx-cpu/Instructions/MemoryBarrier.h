//===- MemoryBarrier.h - What other instructions do to an mbarrier -*- C++
//-*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_MEMORYBARRIER_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_MEMORYBARRIER_H

#include "platforms/ptx-cpu/CodeGen/State.h"

namespace streamexecutor::ptxcpu {

/// Does a `complete_tx` of \p Bytes on the mbarrier at the host's address \p
/// Barrier.
void completeTransactions(const WarpState &W, char *Barrier, uint32_t Bytes);

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_MEMORYBARRIER_H
