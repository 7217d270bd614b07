//===- Teams.cu - Faults of clusters and warpgroups -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Async.h"

template <bool Releases = true> __device__ void syncCluster() {
  if (Releases)
    asm volatile("barrier.cluster.arrive;" ::: "memory");
  else
    asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
  asm volatile("barrier.cluster.wait;" ::: "memory");
}

__device__ unsigned *inBlock(unsigned *Address, unsigned Rank) {
  asm("mapa.u64 %0, %0, %1;" : "+l"(Address) : "r"(Rank));
  return Address;
}

KERNEL(missingClusterSync) {
  __shared__ unsigned Tile[32];
  syncCluster();
  Tile[THREAD] = In[GLOBAL];
  Fault ? __syncthreads() : syncCluster();
  Out[GLOBAL] = inBlock(Tile, BLOCK ^ 1)[THREAD];
  syncCluster();
}

KERNEL(relaxedClusterSync) {
  __shared__ unsigned Tile[32];
  Tile[THREAD] = In[GLOBAL];
  syncCluster<!Fault>();
  Out[GLOBAL] = inBlock(Tile, BLOCK ^ 1)[THREAD];
  syncCluster<false>();
}

KERNEL(blockNotYetStarted) {
  __shared__ unsigned Tile[32];
  if (!Fault)
    syncCluster<false>();
  inBlock(Tile, BLOCK ^ 1)[THREAD] = In[GLOBAL];
  syncCluster();
  Out[GLOBAL] = Tile[THREAD];
}

KERNEL(blockMayHaveExited) {
  __shared__ unsigned Tile[32];
  Tile[THREAD] = In[GLOBAL];
  syncCluster();
  Out[GLOBAL] = inBlock(Tile, BLOCK ^ 1)[THREAD];
  if (!Fault)
    syncCluster();
}

KERNEL(rankOutsideCluster) {
  __shared__ unsigned Tile[32];
  syncCluster();
  inBlock(Tile, Fault ? BLOCK + 1 : BLOCK ^ 1)[THREAD] = In[GLOBAL];
  syncCluster();
  Out[GLOBAL] = Tile[THREAD];
}

/// Both operands of a product are read from one tile of 64 by 16 halves.
constexpr unsigned TileWords = 512;

__device__ void fillTile(unsigned *Tile, unsigned Word = 0x3C003C00) {
  for (unsigned I = THREAD; I < TileWords; I += 128)
    Tile[I] = Word;
}

/// With tiles of ones, each element is 16.
struct Product {
  __device__ void start(const unsigned *A, const unsigned *B) {
    asm volatile("wgmma.fence.sync.aligned;\n"
                 "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, "
                 "%2, %3}, %4, %5, 1, 1, 1, 0, 0;\n"
                 "wgmma.commit_group.sync.aligned;"
                 : "+f"(D[0]), "+f"(D[1]), "+f"(D[2]), "+f"(D[3])
                 : "l"(describe(A)), "l"(describe(B))
                 : "memory");
  }
  __device__ unsigned finish() {
    asm volatile("wgmma.wait_group.sync.aligned 0;"
                 : "+f"(D[0]), "+f"(D[1]), "+f"(D[2]), "+f"(D[3])::"memory");
    return D[0] + D[1] + D[2] + D[3];
  }
  /// Core matrices are 128 bytes apart along K, and 256 along M.
  __device__ static unsigned long long describe(const unsigned *Tile) {
    return (toShared(Tile) & 0x3FFFF) / 16 | 8ULL << 16 | 16ULL << 32;
  }

  float D[4] = {};
};

KERNEL(operandOverwritten) {
  __shared__ __align__(128) unsigned Tile[TileWords];
  fillTile(Tile);
  fenceProxy();
  __syncthreads();
  Product P;
  P.start(Tile, Tile);
  if (!Fault)
    P.finish();
  __syncthreads();
  fillTile(Tile, 0);
  Out[THREAD] = P.finish();
}

KERNEL(operandNotFenced) {
  __shared__ __align__(128) unsigned Tile[TileWords];
  fillTile(Tile);
  if (!Fault)
    fenceProxy();
  __syncthreads();
  Product P;
  P.start(Tile, Tile);
  Out[THREAD] = P.finish();
}

KERNEL(operandPastShared) {
  __shared__ __align__(128) unsigned Tile[TileWords];
  fillTile(Tile);
  fenceProxy();
  __syncthreads();
  Product P;
  P.start(Tile + Fault * TileWords / 2, Tile);
  Out[THREAD] = P.finish();
}

KERNEL(warpsDisagreeOnOperand) {
  __shared__ __align__(128) unsigned Tile[TileWords];
  fillTile(Tile);
  fenceProxy();
  __syncthreads();
  Product P;
  P.start(Tile, Tile + Fault * (THREAD / 32 * 64));
  Out[THREAD] = P.finish();
}
