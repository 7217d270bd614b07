//===- Threads.cu - Warps, barriers and atomics ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Common.h"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/barrier>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>

namespace cg = cooperative_groups;

KERNEL(shuffles) {
  const unsigned X = In[GLOBAL];
  Out[GLOBAL] =
      __shfl_up_sync(~0U, X, 3, 8) + 3 * __shfl_down_sync(~0U, X, 5, 16) +
      5 * __shfl_xor_sync(~0U, X, 9) + 7 * __shfl_sync(~0U, X, X % 40, 4);
}

KERNEL(divergentVotes) {
  const unsigned X = In[GLOBAL], Members = __ballot_sync(~0U, X % 3);
  if (X % 3)
    Out[GLOBAL] =
        __ballot_sync(Members, X & 8) + __all_sync(Members, X > 1 << 27) +
        2 * __any_sync(Members, X < 1 << 27) + __reduce_add_sync(Members, X);
  else
    Out[GLOBAL] =
        __match_any_sync(~Members, X % 4) ^ __reduce_min_sync(~Members, int(X));
}

KERNEL(partialWarpOdd) {
  int IsSame = 0;
  const unsigned Members = __activemask();
  Out[GLOBAL] = __match_all_sync(Members, threadIdx.z, &IsSame) + IsSame +
                __reduce_xor_sync(Members, In[GLOBAL]) +
                __syncthreads_count(In[GLOBAL] & 1);
}

KERNEL(barrierReductions) {
  unsigned Rounds = 0;
  for (unsigned X = In[GLOBAL] >> THREAD % 32; __syncthreads_or(X > 100);
       X /= 3)
    Rounds +=
        __syncthreads_count(X & 1) + 1000 * __syncthreads_and(X < 1 << 20);
  Out[GLOBAL] = Rounds;
}

KERNEL(producersAndConsumers) {
  __shared__ unsigned Slots[128];
  unsigned Sum = 0;
  for (int Round = 0; Round < 4; ++Round)
    if (THREAD < 128) {
      Slots[THREAD] = In[GLOBAL + Round];
      asm volatile("bar.arrive 1, 256; bar.sync 2, 256;" ::: "memory");
    } else {
      asm volatile("bar.sync 1, 256;" ::: "memory");
      Sum = Sum * 3 + Slots[255 - THREAD];
      asm volatile("bar.arrive 2, 256;" ::: "memory");
    }
  Out[GLOBAL] = Sum;
}

KERNEL(warpOperationsMeetAcrossBranches) {
  const unsigned X = In[GLOBAL];
  unsigned Y, Votes;
  // The two texts differ, so that the compiler does not merge the branches.
  if (X & 16) {
    asm volatile("shfl.sync.bfly.b32 %0, %1, 1, 31, -1; // first"
                 : "=r"(Y)
                 : "r"(X));
    Votes = __ballot_sync(~0U, Y & 1);
    Y *= 3;
  } else {
    asm volatile("shfl.sync.bfly.b32 %0, %1, 1, 31, -1; // second"
                 : "=r"(Y)
                 : "r"(~X));
    Votes = __ballot_sync(~0U, Y & 2) / 5;
  }
  Out[GLOBAL] = Y + Votes;
}

KERNEL(splitBarrier) {
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> Meeting;
  __shared__ unsigned Tile[256];
  if (THREAD == 0)
    init(&Meeting, 256);
  __syncthreads();
  unsigned Sum = 0;
  for (int Round = 0; Round < 3; ++Round) {
    cuda::memcpy_async(&Tile[THREAD], &In[GLOBAL + Round], sizeof(unsigned),
                       Meeting);
    auto Token = Meeting.arrive();
    Sum *= 3;
    Meeting.wait(cuda::std::move(Token));
    Sum += Tile[255 - THREAD];
    Meeting.arrive_and_wait();
  }
  Out[GLOBAL] = Sum;
}

KERNEL(packedDifferences) {
  const unsigned X = In[GLOBAL], Y = In[GLOBAL + 1];
  Out[GLOBAL] = __vabsdiffu4(X, Y) + 3 * __vabsdiffs4(X, Y) +
                5 * __vsadu4(X, Y) + 7 * __vsads4(X, Y);
}

KERNEL(syncWarpInBothBranches) {
  __shared__ unsigned Tile[256];
  if (THREAD % 2) {
    Tile[THREAD] = In[GLOBAL];
    __syncwarp();
    Out[GLOBAL] = Tile[THREAD - 1] * 3;
  } else {
    Tile[THREAD] = In[GLOBAL] / 7;
    __syncwarp();
    Out[GLOBAL] = Tile[THREAD + 1] + 1;
  }
}

KERNEL(histogram) {
  __shared__ unsigned Bins[256];
  Bins[THREAD] = 0;
  __syncthreads();
  for (int I = GLOBAL; I < 4096; I += 1024)
    atomicAdd(&Bins[In[I] % 256], 1);
  __syncthreads();
  atomicAdd(&Out[THREAD], Bins[THREAD]);
}

KERNEL(everyAtomic) {
  const unsigned X = In[GLOBAL];
  atomicMax(reinterpret_cast<int *>(&Out[X % 4]), X);
  atomicMin(reinterpret_cast<long long *>(&Out[4]), -(long long)X);
  atomicOr(&Out[6], 1 << X % 27);
  atomicXor(&Out[7], X);
  atomicInc(&Out[8], 99);
  atomicDec(&Out[9], 77);
  atomicAdd(reinterpret_cast<double *>(&Out[10]), X);
  atomicAdd(reinterpret_cast<float *>(&Out[12]), X % 16);
  atomicAdd(reinterpret_cast<__half2 *>(&Out[13]), __floats2half2_rn(1, X % 2));
  atomicExch(&Out[16 + GLOBAL % 1000], GLOBAL % 1000);
  for (unsigned Old = 0, Seen;
       (Seen = atomicCAS(&Out[14], Old, Old + X)) != Old;)
    Old = Seen;
}

KERNEL(lockWithinAWarp) {
  __shared__ unsigned Lock, Total;
  Lock = Total = 0;
  __syncthreads();
  while (atomicCAS(&Lock, 0, 1))
    ;
  *static_cast<volatile unsigned *>(&Total) += In[GLOBAL];
  __threadfence_block();
  atomicExch(&Lock, 0);
  __syncthreads();
  Out[GLOBAL] = Total;
}

KERNEL(waitForEarlierBlock) {
  volatile unsigned *Flags = Out;
  unsigned Before = 0;
  if (THREAD % 32 == 0)
    while (blockIdx.x && !(Before = Flags[GLOBAL - 256]))
      ;
  Flags[GLOBAL] = (__shfl_sync(~0U, Before, 0) * 3 + In[GLOBAL]) | 1;
}

KERNEL(tilesSquare) {
  const auto Tile = cg::tiled_partition<8>(cg::this_thread_block());
  Out[GLOBAL] = cg::reduce(Tile, In[GLOBAL], cg::greater<unsigned>()) +
                cg::inclusive_scan(Tile, In[GLOBAL]) +
                Tile.ballot(In[GLOBAL] & 2);
}

KERNEL(labeledGroups) {
  const auto Group = cg::labeled_partition(
      cg::tiled_partition<32>(cg::this_thread_block()), In[GLOBAL] % 3);
  Out[GLOBAL] = Group.thread_rank() + 100 * Group.size() +
                cg::reduce(Group, In[GLOBAL], cg::plus<unsigned>());
}

KERNEL(largeTiles) {
  Out[GLOBAL] = cg::reduce(cg::tiled_partition<128>(cg::this_thread_block()),
                           In[GLOBAL], cg::plus<unsigned>());
}

KERNEL(wholeGrid) {
  unsigned X = In[GLOBAL];
  for (int Round = 0; Round < 3; ++Round) {
    Out[GLOBAL] = X;
    cg::this_grid().sync();
    X += Out[1023 - GLOBAL] * 3;
    cg::this_grid().sync();
  }
  Out[GLOBAL] = X;
}

KERNEL(asyncCopies) {
  __shared__ uint4 Tile[256];
  __pipeline_memcpy_async(&Tile[THREAD], In + 4 * GLOBAL, 16, 4);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  const uint4 Far = Tile[255 - THREAD];
  Out[GLOBAL] = Far.x + Far.z * 3 + Far.w;
}
