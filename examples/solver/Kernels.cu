//===- Kernels.cu - The steps of conjugate gradients ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Sums are taken in a fixed order, so that every run has the same residual.
///
//===----------------------------------------------------------------------===//

#include "Shape.h"

using namespace solver;

static __device__ int getIndex() { return blockIdx.x * Threads + threadIdx.x; }

static __device__ double sumWarp(double Value) {
  for (int Distance = 16; Distance; Distance /= 2)
    Value += __shfl_xor_sync(~0U, Value, Distance);
  return Value;
}

/// Out = A * In, where A is the five-point Laplacian with a zero boundary.
__global__ void apply(double *Out, const double *In) {
  const int First = getIndex();
  double Results[2];
  for (int K = 0, I = First; K < 2; ++K, I += Size / 2)
    Results[K] = 4 * In[I] - (I % Side > 0 ? In[I - 1] : 0) -
                 (I % Side < Side - 1 ? In[I + 1] : 0) -
                 (I >= Side ? In[I - Side] : 0) -
                 (I < Size - Side ? In[I + Side] : 0);
  Out[First] = Results[0];
  Out[First + Size / 2] = Results[1];
}

/// Writes each block's part of the product of A and B.
__global__ void dot(double *Parts, const double *A, const double *B) {
  __shared__ double Warps[Threads / 32];
  const int I = getIndex();
  Warps[threadIdx.x / 32] =
      sumWarp(A[I] * B[I] + A[I + Size / 2] * B[I + Size / 2]);
  __syncthreads();
  if (threadIdx.x > 0)
    return;
  double Sum = 0;
  for (const double Part : Warps)
    Sum += Part;
  Parts[blockIdx.x] = Sum;
}

/// Scalars holds the squared residual and a step. One warp sums the parts, and
/// makes the step either the old residual over that or the new over the old.
__global__ void divide(double *Scalars, const double *Parts, bool IsResidual) {
  const int Lane = getIndex();
  const double Residual = Scalars[0];
  double Sum = 0;
  for (int I = 0; I < Blocks; I += 32)
    Sum += Parts[I + Lane];
  Sum = sumWarp(Sum);
  if (Lane > 0)
    return;
  const double Divisor = IsResidual ? Residual : Sum;
  Scalars[1] = Divisor == 0 ? 0 : (IsResidual ? Sum : Residual) / Divisor;
  Scalars[0] = IsResidual ? Sum : Residual;
}

/// Out = A + Sign * step * B.
__global__ void combine(double *Out, const double *A, const double *B,
                        const double *Scalars, double Sign) {
  const int I = getIndex(), J = I + Size / 2;
  const double Step = Sign * Scalars[1];
  const double First = A[I] + Step * B[I], Second = A[J] + Step * B[J];
  Out[I] = First;
  Out[J] = Second;
}

/// Counts a round, and says whether another is to follow.
__global__ void decide(int *GoesOn, int *Rounds, const double *Scalars) {
  *GoesOn = ++*Rounds < MaxRounds && Scalars[0] > Tolerance * Tolerance;
}
