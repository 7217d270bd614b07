//===- Async.h - Barriers in memory, and asynchronous copies ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_HAZARDS_KERNELS_ASYNC_H
#define STREAMEXECUTOR_UNITTESTS_HAZARDS_KERNELS_ASYNC_H

#include "Common.h"

using MBarrier = unsigned long long;

__device__ inline void fenceProxy() {
  asm volatile("fence.proxy.async;" ::: "memory");
}

__device__ inline void initialize(MBarrier &Barrier, unsigned Count) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(toShared(&Barrier)),
               "r"(Count)
               : "memory");
}

/// Makes the barrier ready for the whole block, and for its copies.
__device__ inline void setUp(MBarrier &Barrier, unsigned Count) {
  if (THREAD == 0) {
    initialize(Barrier, Count);
    fenceProxy();
  }
  __syncthreads();
}

__device__ inline void arrive(MBarrier &Barrier, unsigned Count = 1) {
  asm volatile(
      "mbarrier.arrive.shared.b64 _, [%0], %1;" ::"r"(toShared(&Barrier)),
      "r"(Count)
      : "memory");
}

__device__ inline void arriveExpecting(MBarrier &Barrier, unsigned Bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(
                   toShared(&Barrier)),
               "r"(Bytes)
               : "memory");
}

/// A fault that may keep the phase from ending gives up, so as not to hang.
template <bool GivesUp = false>
__device__ void awaitPhase(MBarrier &Barrier, unsigned Parity = 0) {
  unsigned IsOver = 0;
#pragma unroll 1
  for (unsigned Try = 0; !IsOver && (!GivesUp || Try < 256); ++Try)
    asm volatile("{ .reg .pred p;\n"
                 "mbarrier.test_wait.parity.shared.b64 p, [%1], %2;\n"
                 "selp.u32 %0, 1, 0, p; }"
                 : "=r"(IsOver)
                 : "r"(toShared(&Barrier)), "r"(Parity)
                 : "memory");
}

__device__ inline void copyWord(unsigned *To, const unsigned *From) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(toShared(To)),
               "l"(__cvta_generic_to_global(From))
               : "memory");
}

__device__ inline void commitCopies() {
  asm volatile("cp.async.commit_group;" ::: "memory");
}

template <int Pending> __device__ void awaitCopies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

__device__ inline void loadBulk(unsigned *To, const unsigned *From,
                                unsigned Bytes, MBarrier &Barrier) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::"
               "bytes [%0], [%1], %2, [%3];" ::"r"(toShared(To)),
               "l"(__cvta_generic_to_global(From)), "r"(Bytes),
               "r"(toShared(&Barrier))
               : "memory");
}

/// Commits the copy as a group of its own.
__device__ inline void storeBulk(unsigned *To, const unsigned *From,
                                 unsigned Bytes) {
  asm volatile(
      "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;\n"
      "cp.async.bulk.commit_group;" ::"l"(__cvta_generic_to_global(To)),
      "r"(toShared(From)), "r"(Bytes)
      : "memory");
}

__device__ inline void awaitBulkReads() {
  asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}

__device__ inline void awaitBulkStores() {
  asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
}

#endif // STREAMEXECUTOR_UNITTESTS_HAZARDS_KERNELS_ASYNC_H
