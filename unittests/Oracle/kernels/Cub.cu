//===- Cub.cu - CUB's block and warp primitives ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Common.h"

#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

KERNEL(blockReduce) {
  __shared__ cub::BlockReduce<unsigned long long, 256>::TempStorage Storage;
  const unsigned long long Sum =
      cub::BlockReduce<unsigned long long, 256>(Storage).Sum(In[GLOBAL], 201);
  Out[GLOBAL] = THREAD ? 0 : Sum >> 8;
}

KERNEL(blockScan) {
  __shared__ cub::BlockScan<unsigned, 256>::TempStorage Storage;
  cub::BlockScan<unsigned, 256>(Storage).ExclusiveSum(In[GLOBAL], Out[GLOBAL]);
}

KERNEL(blockSort) {
  using Load = cub::BlockLoad<unsigned, 256, 2, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Sort = cub::BlockRadixSort<unsigned, 256, 2>;
  __shared__ Load::TempStorage ForLoad;
  __shared__ Sort::TempStorage ForSort;
  unsigned Keys[2];
  Load(ForLoad).Load(In + 512 * blockIdx.x, Keys);
  Sort(ForSort).Sort(Keys);
  Out[GLOBAL] = Keys[0] + 3 * Keys[1];
}

KERNEL(blockHistogram) {
  using Histogram = cub::BlockHistogram<unsigned char, 256, 1, 256>;
  __shared__ Histogram::TempStorage Storage;
  unsigned char Samples[] = {static_cast<unsigned char>(In[GLOBAL])};
  Histogram(Storage).Histogram(Samples, Out + 256 * blockIdx.x);
}

KERNEL(warpPrimitives) {
  __shared__ cub::WarpScan<float, 16>::TempStorage ForScan[16];
  __shared__ cub::WarpReduce<unsigned>::TempStorage ForSum[8];
  float Running = 0;
  cub::WarpScan<float, 16>(ForScan[THREAD / 16])
      .InclusiveSum(REAL(In[GLOBAL]), Running);
  const bool IsHead = THREAD % 32 == 0 || In[GLOBAL] % 5 == 0;
  const unsigned Sum = cub::WarpReduce<unsigned>(ForSum[THREAD / 32])
                           .HeadSegmentedSum(In[GLOBAL], IsHead);
  Out[GLOBAL] = __float_as_uint(Running) + (IsHead ? Sum : 0);
}
