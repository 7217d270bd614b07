//===- Copies.cu - Faults of asynchronous copies --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Async.h"

KERNEL(copyNotAwaited) {
  __shared__ unsigned Tile[64];
  copyWord(&Tile[THREAD], &In[THREAD]);
  commitCopies();
  if (!Fault)
    awaitCopies<0>();
  __syncthreads();
  Out[THREAD] = Tile[63 - THREAD];
  awaitCopies<0>();
}

KERNEL(copyNotCommitted) {
  __shared__ unsigned Tile[64];
  copyWord(&Tile[THREAD], &In[THREAD]);
  if (!Fault)
    commitCopies();
  awaitCopies<0>();
  Out[THREAD] = Tile[THREAD];
}

// The twin reads the first stage while the second is still on its way.
KERNEL(laxWaitGroup) {
  __shared__ unsigned Stages[2][64];
  for (unsigned Stage = 0; Stage < 2; ++Stage) {
    copyWord(&Stages[Stage][THREAD], &In[64 * Stage + THREAD]);
    commitCopies();
  }
  awaitCopies<Fault ? 2 : 1>();
  __syncthreads();
  const unsigned First = Stages[0][63 - THREAD];
  awaitCopies<0>();
  __syncthreads();
  Out[THREAD] = First + Stages[1][63 - THREAD];
}

KERNEL(waitWithoutBarrier) {
  __shared__ unsigned Tile[64];
  copyWord(&Tile[THREAD], &In[THREAD]);
  commitCopies();
  awaitCopies<0>();
  if (!Fault)
    __syncthreads();
  Out[THREAD] = Tile[63 - THREAD];
}

KERNEL(bulkReadTooSoon) {
  __shared__ __align__(128) unsigned Tile[64];
  __shared__ MBarrier Full;
  setUp(Full, 1);
  if (THREAD == 0) {
    arriveExpecting(Full, sizeof(Tile));
    loadBulk(Tile, In, sizeof(Tile), Full);
  }
  Fault ? __syncthreads() : awaitPhase(Full);
  Out[THREAD] = Tile[63 - THREAD];
  awaitPhase(Full);
}

KERNEL(tooFewBytesExpected) {
  __shared__ __align__(128) unsigned Tile[64];
  __shared__ MBarrier Full;
  setUp(Full, 1);
  if (THREAD == 0) {
    arriveExpecting(Full, Fault ? 128 : 256);
    loadBulk(Tile, In, 128, Full);
    loadBulk(Tile + 32, In + 32, 128, Full);
  }
  __syncthreads();
  awaitPhase<Fault>(Full);
  Out[THREAD] = Tile[63 - THREAD];
}

KERNEL(staleParity) {
  __shared__ __align__(128) unsigned Stages[2][64];
  __shared__ MBarrier Full;
  setUp(Full, 1);
  unsigned Sum = 0;
  for (unsigned Stage = 0; Stage < 2; ++Stage) {
    if (THREAD == 0) {
      arriveExpecting(Full, 256);
      loadBulk(Stages[Stage], In + 64 * Stage, 256, Full);
    }
    if (Fault && Stage)
      awaitPhase<true>(Full, 0);
    else
      awaitPhase(Full, Stage);
    Sum += Stages[Stage][63 - THREAD];
    __syncthreads();
  }
  awaitPhase(Full, 1);
  Out[THREAD] = Sum;
}

// The producer refills the tile without waiting for its readers.
KERNEL(refillTooSoon) {
  __shared__ __align__(128) unsigned Tile[64];
  __shared__ MBarrier Full[2], Empty;
  setUp(Full[0], 1);
  setUp(Full[1], 1);
  setUp(Empty, 64);
  unsigned Sum = 0;
  for (unsigned Round = 0; Round < 2; ++Round) {
    if (THREAD == 0) {
      if (!Fault && Round)
        awaitPhase(Empty);
      arriveExpecting(Full[Round], sizeof(Tile));
      loadBulk(Tile, In + 64 * Round, sizeof(Tile), Full[Round]);
    }
    awaitPhase(Full[Round]);
    Sum += Tile[63 - THREAD];
    if (!Round)
      arrive(Empty);
  }
  Out[THREAD] = Sum;
}

KERNEL(bulkSourceReused) {
  __shared__ __align__(128) unsigned Tile[64];
  Tile[THREAD] = In[THREAD];
  fenceProxy();
  __syncthreads();
  if (THREAD == 0) {
    storeBulk(Out, Tile, sizeof(Tile));
    if (!Fault)
      awaitBulkReads();
  }
  __syncthreads();
  Tile[THREAD] = 0;
  awaitBulkStores();
}

KERNEL(missingProxyFence) {
  __shared__ __align__(128) unsigned Tile[64];
  Tile[THREAD] = In[THREAD];
  if (!Fault)
    fenceProxy();
  __syncthreads();
  if (THREAD == 0) {
    storeBulk(Out, Tile, sizeof(Tile));
    awaitBulkStores();
  }
}

struct alignas(64) TensorMap {
  char Bytes[128];
};

KERNEL_OF(tensorReadTooSoon, const __grid_constant__ TensorMap Map,
          unsigned *Out) {
  __shared__ __align__(128) unsigned Tile[64];
  __shared__ MBarrier Full;
  setUp(Full, 1);
  if (THREAD == 0) {
    arriveExpecting(Full, sizeof(Tile));
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::"
        "bytes [%0], [%1, {0, 0}], [%2];" ::"r"(toShared(Tile)),
        "l"(&Map), "r"(toShared(&Full))
        : "memory");
  }
  // With the fault, only the thread that began the copy waits for it.
  if (!Fault || THREAD == 0)
    awaitPhase(Full);
  Out[THREAD] = Tile[63 - THREAD];
}

KERNEL(copyPastBuffer) {
  __shared__ unsigned Tile[64];
  copyWord(&Tile[THREAD], &Out[THREAD + Fault]);
  commitCopies();
  awaitCopies<0>();
  __syncthreads();
  Out[THREAD] = In[THREAD] + Tile[THREAD];
}

KERNEL(bulkPastBuffer) {
  __shared__ __align__(128) unsigned Tile[128];
  Tile[THREAD] = Tile[THREAD + 64] = In[THREAD];
  fenceProxy();
  __syncthreads();
  if (THREAD == 0) {
    storeBulk(Out, Tile, Fault ? 272 : 256);
    awaitBulkStores();
  }
}

KERNEL(bulkPastShared) {
  __shared__ MBarrier Full;
  __shared__ __align__(128) unsigned Tile[64];
  constexpr unsigned Bytes = Fault ? 1024 : 256;
  setUp(Full, 1);
  if (THREAD == 0) {
    arriveExpecting(Full, Bytes);
    loadBulk(Tile, In, Bytes, Full);
  }
  awaitPhase<Fault>(Full);
  Out[THREAD] = Tile[THREAD];
}

KERNEL(misalignedBulk) {
  __shared__ __align__(128) unsigned Tile[64];
  __shared__ MBarrier Full;
  setUp(Full, 1);
  if (THREAD == 0) {
    arriveExpecting(Full, sizeof(Tile));
    loadBulk(Tile, In + Fault * ONE, sizeof(Tile), Full);
  }
  awaitPhase<Fault>(Full);
  Out[THREAD] = Tile[THREAD];
}
