//===- Kernels.cu - Kernels whose order shows in the result ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Each element is made from one that another thread wrote, so a missing
/// dependency changes the result.
///
//===----------------------------------------------------------------------===//

static __device__ unsigned getIndex() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}

/// The element that is as far from the end as this thread's is from the start.
static __device__ unsigned mirror(const unsigned *In) {
  return In[gridDim.x * blockDim.x - 1 - getIndex()];
}

__global__ void mix(unsigned *Out, const unsigned *In, unsigned Salt) {
  Out[getIndex()] = mirror(In) * 3 + getIndex() + Salt;
}

/// Out may be B.
__global__ void merge(unsigned *Out, const unsigned *A, const unsigned *B) {
  const unsigned Other = B[getIndex()];
  Out[getIndex()] = mirror(A) + (Other ^ Other >> 15) * 5;
}

/// Its time goes to arithmetic.
__global__ void churn(unsigned *Out, const unsigned *In, int Rounds) {
  unsigned Value = mirror(In);
  for (int I = 0; I < Rounds; ++I)
    Value = (Value ^ Value >> 15) * 2654435761U + I;
  Out[getIndex()] = Value;
}

/// Its time goes to memory, and `__restrict__` lets it load ahead of its
/// stores.
__global__ void sweep(unsigned *__restrict__ Out,
                      const unsigned *__restrict__ In, int Count) {
#pragma unroll 4
  for (int I = getIndex(); I < Count; I += gridDim.x * blockDim.x)
    Out[I] = In[Count - 1 - I] * 3 + I;
}

__global__ void countDown(int *Left) { --*Left; }
