//===- Barriers.cu - Misused barriers and masks ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Async.h"

KERNEL(outsideOwnSyncwarp) {
  if (THREAD < 16 + Fault)
    __syncwarp(0xFFFF * ONE);
  Out[THREAD] = In[THREAD];
}

KERNEL(outsideOwnShuffle) {
  unsigned Word = In[THREAD];
  if (THREAD < 16 + Fault)
    Word += __shfl_sync(0xFFFF * ONE, Word, 0) - 1;
  Out[THREAD] = Word;
}

// Half of the members wait at the block's barrier instead.
KERNEL(membersNeverCome) {
  if (THREAD < 16)
    __syncwarp(Fault ? ~0U : 0xFFFF);
  __syncthreads();
  Out[THREAD] = In[THREAD];
}

// The twin's barrier is not `.aligned`, so a warp may come to it in parts.
KERNEL(warpAtTwoBarriers) {
  __shared__ unsigned Tile[64];
  if (THREAD % 2) {
    Tile[THREAD] = In[THREAD];
    if (Fault)
      asm volatile("bar.sync 0; // Odd" ::: "memory");
    else
      asm volatile("barrier.sync 0; // Odd" ::: "memory");
    Out[THREAD] = Tile[63 - THREAD];
  } else {
    atomicExch(&Tile[THREAD], In[THREAD]);
    if (Fault)
      asm volatile("bar.sync 0; // Even" ::: "memory");
    else
      asm volatile("barrier.sync 0; // Even" ::: "memory");
    atomicAdd(&Out[THREAD], Tile[63 - THREAD]);
  }
}

KERNEL(barrierInBranch) {
  if (!Fault || THREAD < 16 * ONE)
    __syncthreads();
  Out[THREAD] = In[THREAD];
}

KERNEL(barrierCountNotWarps) {
  asm volatile("bar.sync 1, %0;" ::"r"((Fault ? 48 : 64) * ONE) : "memory");
  Out[THREAD] = In[THREAD];
}

KERNEL(mbarrierNotInitialized) {
  __shared__ MBarrier Met;
  if (!Fault)
    setUp(Met, 64);
  arrive(Met);
  awaitPhase<Fault>(Met);
  Out[THREAD] = In[THREAD];
}

KERNEL(mbarrierOfNoThreads) {
  __shared__ MBarrier Met;
  setUp(Met, Fault ? ONE - 1 : 64);
  arrive(Met);
  awaitPhase<Fault>(Met);
  Out[THREAD] = In[THREAD];
}

KERNEL(tooManyArrivals) {
  __shared__ MBarrier Met;
  setUp(Met, 2);
  if (THREAD == 0)
    arrive(Met, 2 + Fault);
  awaitPhase<Fault>(Met);
  Out[THREAD] = In[THREAD];
}

KERNEL(mbarrierInitUnordered) {
  __shared__ MBarrier Met;
  if (THREAD == 0)
    initialize(Met, 64);
  Fault ? __syncwarp() : __syncthreads();
  arrive(Met);
  awaitPhase<Fault>(Met);
  Out[THREAD] = In[THREAD];
}

KERNEL(writeAfterMBarrier) {
  __shared__ unsigned Tile[64];
  __shared__ MBarrier Met;
  setUp(Met, 64);
  if (Fault)
    arrive(Met);
  Tile[THREAD] = In[THREAD];
  if (!Fault)
    arrive(Met);
  awaitPhase(Met);
  Out[THREAD] = Tile[63 - THREAD];
}
