//===- State.h - What generated code and the runtime share ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_STATE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_STATE_H

#include <cstdint>

namespace streamexecutor::ptxcpu {

class BlockRunner;
struct Instruction;

constexpr unsigned WarpSize = 32;
constexpr unsigned MaxThreadsPerBlock = 1024;

/// The block that is running. Generated code reads this by offset.
struct BlockState {
  uint32_t Index[3];
  uint32_t Grid[3];
  uint32_t Shape[3];
  uint32_t WarpCount;
  uint32_t DynamicSharedBytes;
  /// The number of the thread of the host, which stands in for a
  /// multiprocessor.
  uint32_t Worker;
  uint32_t HasFailed;
  const char *Parameters;
  char *Shared;
  char *Local;
  /// For each warp, the registers that live across a pause.
  char *Saved;
  /// Where cooperative groups keep their grid-wide barrier.
  void *Workspace;
  /// Each thread's X, then each one's Y, and each one's Z.
  const uint32_t (*ThreadIndices)[MaxThreadsPerBlock];
  /// For each warp, the lanes that have not exited.
  uint32_t *Live;
  /// For each pause and each warp, the lanes that wait there.
  uint32_t *Waiting;
  /// For each pause, whether any do.
  uint8_t *HasWaiters;
  /// For each warp, the lanes that were last let into warp operations.
  const uint32_t *Admitted;
  /// Routines run on the host's stack, and must stay above this.
  uint64_t StackLimit;
  BlockRunner *Runner;
};

/// Resumes, in each warp, the lanes of \p Masks from pause number \p Point, and
/// runs them until they pause or exit. Pause 0 is the kernel's start.
using KernelCode = void (*)(BlockState *Block, uint32_t Point,
                            const uint32_t *Masks);

/// An instruction's operands, for one that is written in C++. Results replace
/// the first of them.
struct Lanes {
  static constexpr unsigned MaxValues = 16;

  template <typename F> void forEachActive(F Body) const {
    for (uint32_t Rest = Mask; Rest; Rest &= Rest - 1)
      Body(static_cast<unsigned>(__builtin_ctz(Rest)));
  }

  alignas(64) uint64_t Values[MaxValues][WarpSize];
  BlockState *Block;
  const Instruction *Origin;
  /// A constant that the lowering chose.
  uint64_t Option;
  uint32_t Warp;
  uint32_t Mask;
};

using Callout = void (*)(Lanes &);

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_STATE_H
