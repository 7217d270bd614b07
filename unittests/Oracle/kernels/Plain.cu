//===- Plain.cu - Kernels for Clang, with no toolkit ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))

#include "Common.h"
#include <__clang_cuda_builtin_vars.h>

static __device__ unsigned divisor(unsigned A, unsigned B) {
  return B ? divisor(B, A % B) : A;
}
KERNEL(euclid) {
  Out[GLOBAL] = divisor(In[GLOBAL] % 9000, In[GLOBAL + 1] % 6000);
}

KERNEL(transposeSquare) {
  __shared__ float Tile[16][16];
  Tile[threadIdx.y][threadIdx.x] = REAL(In[GLOBAL]);
  __syncthreads();
  Out[GLOBAL] = static_cast<int>(Tile[threadIdx.x][threadIdx.y] * 1000) +
                __builtin_popcount(In[GLOBAL]);
}
