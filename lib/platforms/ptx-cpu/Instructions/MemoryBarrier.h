//===- MemoryBarrier.h - What copies do to an mbarrier ----------*- C++ -*-===//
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

class Emitter;

/// Emits what ends an `st.async` or a `red.async`: a `complete_tx` of the bytes
/// of operand 1, on the mbarrier at operand 2.
void lowerCompletion(Emitter &E);

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_MEMORYBARRIER_H
