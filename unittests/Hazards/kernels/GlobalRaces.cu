//===- GlobalRaces.cu - Races in global memory ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Common.h"

KERNEL(globalWithinBlock) {
  Zeros[THREAD] = In[THREAD];
  if (!Fault)
    __syncthreads();
  Out[THREAD] = Zeros[63 - THREAD];
}

KERNEL(blocksShareOutput) { Out[Fault ? THREAD : GLOBAL] = In[GLOBAL]; }

KERNEL(barrierAcrossBlocks) {
  Zeros[GLOBAL] = In[GLOBAL];
  __syncthreads();
  Out[GLOBAL] = Zeros[GLOBAL ^ (Fault ? 32 : 1)];
}

KERNEL(plainCounter) {
  if (Fault && THREAD == 0)
    Out[0] += ONE;
  else if (THREAD == 0)
    atomicAdd(Out, ONE);
}

KERNEL(resetDuringAtomics) {
  if (Fault && GLOBAL == 0)
    Out[0] = 0;
  __syncthreads();
  if (THREAD == 0)
    atomicAdd(Out, ONE);
}

// The twin has an atomic of that scope too, on a word that is the block's own.
KERNEL(blockScopedAtomic) {
  atomicAdd_block(&Zeros[BLOCK], ONE);
  if (Fault && THREAD == 0)
    atomicAdd_block(Out, ONE);
  else if (THREAD == 0)
    atomicAdd(Out, ONE);
}

__device__ unsigned Stash[2];

KERNEL(sharedVariable) {
  unsigned &Mine = Stash[Fault ? 0 : BLOCK];
  if (THREAD == 0)
    Mine = In[GLOBAL];
  __syncthreads();
  Out[GLOBAL] = Mine + 7 * THREAD;
}

// In the next few, thread 5 hands a word to thread 41, of the other block.

KERNEL(flagWithoutRelease) {
  if (GLOBAL == 5) {
    Zeros[1] = In[5];
    raiseFlag<!Fault>(Zeros);
  } else if (GLOBAL == 41) {
    awaitFlag<true>(Zeros);
    Out[41] = Zeros[1];
  }
}

KERNEL(flagWithoutAcquire) {
  if (GLOBAL == 5) {
    Zeros[1] = In[5];
    raiseFlag<true>(Zeros);
  } else if (GLOBAL == 41) {
    awaitFlag<!Fault>(Zeros);
    Out[41] = Zeros[1];
  }
}

KERNEL(blockScopedFence) {
  volatile unsigned *Flag = Zeros;
  if (GLOBAL == 5) {
    Zeros[1] = In[5];
    Fault ? __threadfence_block() : __threadfence();
    *Flag = 1;
  } else if (GLOBAL == 41) {
    while (!*Flag)
      ;
    __threadfence();
    Out[41] = Zeros[1];
  }
}

// Another thread than the writer raises the flag.
KERNEL(releaseForOthers) {
  if (GLOBAL == 5)
    Zeros[1] = In[5];
  if (!Fault)
    __syncthreads();
  if (GLOBAL == 0) {
    raiseFlag<true>(Zeros);
  } else if (GLOBAL == 41) {
    awaitFlag<true>(Zeros);
    Out[41] = Zeros[1];
  }
}

KERNEL(lastBlockSums) {
  if (THREAD)
    return;
  Fresh[BLOCK] = ONE;
  if (!Fault)
    __threadfence();
  if (atomicAdd(Zeros, 1) != gridDim.x - 1)
    return;
  __threadfence();
  unsigned Sum = 0;
  for (unsigned I = 0; I < gridDim.x; ++I)
    Sum += Fresh[I];
  Out[0] = Sum;
}

KERNEL(lockWithoutFences) {
  if (THREAD)
    return;
  while (atomicCAS(Zeros, 0, 1))
    ;
  if (!Fault)
    __threadfence();
  Out[0] += ONE;
  if (!Fault)
    __threadfence();
  atomicExch(Zeros, 0);
}

KERNEL(missingGridSync) {
  Fresh[GLOBAL] = In[GLOBAL];
  __syncthreads();
  if (!Fault && THREAD == 0) {
    __threadfence();
    atomicAdd(Zeros, 1);
    awaitFlag<true>(Zeros, gridDim.x);
  }
  __syncthreads();
  Out[GLOBAL] = Fresh[63 - GLOBAL];
}

// No barrier orders a store before a load through the read-only cache.
KERNEL(nonCoherentLoad) {
  Zeros[THREAD] = In[THREAD];
  __syncthreads();
  Out[THREAD] = Fault ? __ldg(&Zeros[63 - THREAD]) : Zeros[63 - THREAD];
}
