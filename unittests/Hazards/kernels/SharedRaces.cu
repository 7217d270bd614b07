//===- SharedRaces.cu - Races within a block ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Common.h"

KERNEL(readAfterWrite) {
  __shared__ unsigned Tile[64];
  Tile[THREAD] = In[THREAD];
  if (!Fault)
    __syncthreads();
  Out[THREAD] = Tile[63 - THREAD];
}

KERNEL(writeAfterRead) {
  __shared__ unsigned Tile[64];
  unsigned Sum = 0;
  for (unsigned Round = 0; Round <= ONE; ++Round) {
    Tile[THREAD] = In[64 * Round + THREAD];
    __syncthreads();
    Sum += Tile[63 - THREAD];
    if (!Fault)
      __syncthreads();
  }
  Out[THREAD] = Sum;
}

KERNEL(writeAfterWrite) {
  __shared__ unsigned Tile[64];
  Tile[THREAD] = 0;
  if (!Fault)
    __syncthreads();
  Tile[63 - THREAD] = In[THREAD];
  __syncthreads();
  Out[THREAD] = Tile[THREAD];
}

// The twin's threads all store the same value.
KERNEL(oneWordForAll) {
  __shared__ unsigned Word;
  Word = In[Fault ? THREAD : 0];
  __syncthreads();
  Out[THREAD] = Word;
}

KERNEL(onePairOfThreads) {
  __shared__ unsigned Mailbox;
  if (THREAD == 5)
    Mailbox = In[5];
  if (!Fault)
    __syncthreads();
  if (THREAD == 41)
    Out[41] = Mailbox;
}

KERNEL(treeSum) {
  __shared__ unsigned Tile[128];
  Tile[THREAD] = In[THREAD];
  __syncthreads();
  for (unsigned Step = 64; Step; Step /= 2) {
    if (THREAD < Step)
      Tile[THREAD] += Tile[THREAD + Step];
    if (!Fault || Step != 64)
      __syncthreads();
  }
  Out[THREAD] = Tile[0];
}

KERNEL(missingSyncwarp) {
  __shared__ unsigned Tile[32];
  Tile[THREAD] = In[THREAD];
  if (!Fault)
    __syncwarp();
  Out[THREAD] = Tile[THREAD ^ 1];
}

KERNEL(narrowSyncwarp) {
  __shared__ unsigned Tile[32];
  Tile[THREAD] = In[THREAD];
  __syncwarp(0xFFFFU << (THREAD & 16));
  Out[THREAD] = Tile[THREAD ^ (Fault ? 16 : 1)];
}

KERNEL(voteAsBarrier) {
  __shared__ unsigned Tile[32];
  Tile[THREAD] = In[THREAD];
  const unsigned Lanes = __ballot_sync(~0U, In[THREAD]);
  if (!Fault)
    __syncwarp();
  Out[THREAD] = Tile[THREAD ^ 1] & Lanes;
}

KERNEL(volatileWarpSum) {
  __shared__ volatile unsigned Tile[32];
  Tile[THREAD] = In[THREAD];
  __syncwarp();
  for (unsigned Step = 16; Step; Step /= 2) {
    if (THREAD < Step)
      Tile[THREAD] = Tile[THREAD] + Tile[THREAD + Step];
    if (!Fault)
      __syncwarp();
  }
  __syncwarp();
  Out[THREAD] = Tile[0];
}

KERNEL(loadDuringAtomics) {
  __shared__ unsigned Sum;
  if (THREAD == 0)
    Sum = 0;
  __syncthreads();
  atomicAdd(&Sum, In[THREAD]);
  if (!Fault)
    __syncthreads();
  Out[THREAD] = Sum;
}

KERNEL(plainHistogram) {
  __shared__ unsigned Bins[64];
  Bins[THREAD] = 0;
  __syncthreads();
  if (Fault)
    ++Bins[In[THREAD] % 8];
  else
    atomicAdd(&Bins[In[THREAD] % 8], 1);
  __syncthreads();
  Out[THREAD] = Bins[THREAD % 8];
}

// Each pair of warps has a barrier of its own.
KERNEL(otherNamedBarrier) {
  __shared__ unsigned Tile[128];
  Tile[THREAD] = In[THREAD];
  asm volatile("bar.sync %0, 64;" ::"r"(1 + THREAD / 64) : "memory");
  Out[THREAD] = Tile[THREAD ^ (Fault ? 64 : 32)];
}

KERNEL(writeAfterArriving) {
  __shared__ unsigned Tile[32];
  if (THREAD < 32) {
    if (!Fault)
      Tile[THREAD] = In[THREAD + 32];
    asm volatile("bar.arrive 1, 64;" ::: "memory");
    if (Fault)
      Tile[THREAD] = In[THREAD + 32];
    Out[THREAD] = In[THREAD];
  } else {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    Out[THREAD] = Tile[THREAD - 32];
  }
}

// The twin's threads write different bytes of the same words.
KERNEL(neighboursByte) {
  __shared__ unsigned short Pairs[32];
  auto *Bytes = reinterpret_cast<unsigned char *>(Pairs);
  if (Fault && THREAD == 8)
    Pairs[THREAD / 2] = In[THREAD];
  else
    Bytes[THREAD] = In[THREAD];
  __syncthreads();
  Out[THREAD] = Bytes[THREAD];
}

KERNEL(relaxedSharedFlag) {
  __shared__ unsigned Word, Flag;
  if (THREAD == 0)
    Flag = 0;
  __syncthreads();
  if (THREAD == 5) {
    Word = In[5];
    raiseFlag<!Fault>(&Flag);
  } else if (THREAD == 41) {
    awaitFlag<!Fault>(&Flag);
    Out[41] = Word;
  }
}

KERNEL(ldmatrixTooSoon) {
  __shared__ __align__(16) unsigned Tile[32];
  Tile[THREAD] = In[THREAD];
  if (!Fault)
    __syncthreads();
  // The rows are taken from the last to the first.
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];"
               : "=r"(Out[THREAD])
               : "r"(toShared(&Tile[28 - THREAD % 8 * 4]))
               : "memory");
}
