//===- Families.h - The tables of instructions ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_FAMILIES_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_FAMILIES_H

#include "platforms/ptx-cpu/IR/Program.h"

/// Each has a source file, which defines its table.
#define SE_FOR_EACH_FAMILY(F)                                                  \
  F(AsyncCopy)                                                                 \
  F(Atomic)                                                                    \
  F(Bit)                                                                       \
  F(BulkCopy)                                                                  \
  F(Cluster)                                                                   \
  F(Comparison)                                                                \
  F(Conversion)                                                                \
  F(Float)                                                                     \
  F(Integer)                                                                   \
  F(MatrixTransfer)                                                            \
  F(MMA)                                                                       \
  F(WGMMA)                                                                     \
  F(WMMA)                                                                      \
  F(Memory)                                                                    \
  F(MemoryBarrier)                                                             \
  F(System)                                                                    \
  F(TensorCopy)                                                                \
  F(TensorMapEdit)                                                             \
  F(Video)                                                                     \
  F(Warp)

namespace streamexecutor::ptxcpu {

#define SE_DECLARE(Family) llvm::ArrayRef<Opcode> get##Family##Opcodes();
SE_FOR_EACH_FAMILY(SE_DECLARE)
#undef SE_DECLARE

/// The lowering of an Opcode::Inert.
void lowerNothing(Emitter &E);

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_FAMILIES_H
