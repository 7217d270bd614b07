//===- Common.h - What the oracle's kernels share ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_ORACLE_KERNELS_COMMON_H
#define STREAMEXECUTOR_UNITTESTS_ORACLE_KERNELS_COMMON_H

#define KERNEL(Name)                                                           \
  extern "C" __global__ void Name(const unsigned *In, unsigned *Out)
#define THREAD                                                                 \
  (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z))
#define GLOBAL (blockIdx.x * 256 + THREAD)
/// From -8 to 8, in steps of 1/4096.
#define REAL(Word) (static_cast<float>(static_cast<int>(Word) >> 16) / 4096)

#endif // STREAMEXECUTOR_UNITTESTS_ORACLE_KERNELS_COMMON_H
