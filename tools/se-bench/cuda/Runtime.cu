//===- Runtime.cu - Baselines through the CUDA runtime --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Runtime.h"
#include "solver/Kernels.cu"

#include <cmath>
#include <cstdlib>

static __global__ void idle(float *, float *, float, int) {}

void streamexecutor::bench::launchWithRuntime(CUstream_st *On, float *A,
                                              float *B, int Value) {
  idle<<<1, 32, 0, On>>>(A, B, 2, Value);
  if (cudaGetLastError() != cudaSuccess)
    std::abort();
}

static __global__ void fill(double *Out, double Value) {
  Out[blockIdx.x * blockDim.x + threadIdx.x] = Value;
}

double streamexecutor::bench::solveWithRuntime(CUstream_st *On) {
  static double *X = nullptr;
  static int *Rounds = nullptr, *GoesOn = nullptr;
  // The kernel writes its decision straight to the host, which saves a copy.
  if (!X && (cudaMalloc(&X, (4 * Size + Blocks + 2) * sizeof(double)) ||
             cudaMalloc(&Rounds, sizeof(int)) ||
             cudaMallocHost(&GoesOn, sizeof(int))))
    std::abort();
  double *R = X + Size, *P = R + Size, *Q = P + Size, *Parts = Q + Size,
         *Scalars = Parts + Blocks;
  fill<<<Side, Side, 0, On>>>(X, 0);
  fill<<<2 * Side, Side, 0, On>>>(R, 1);
  fill<<<1, 2, 0, On>>>(Scalars, Size);
  cudaMemsetAsync(Rounds, 0, sizeof(int), On);
  do {
    for (int I = 0; I < IterationsPerRound; ++I) {
      apply<<<Blocks, Threads, 0, On>>>(Q, P);
      dot<<<Blocks, Threads, 0, On>>>(Parts, P, Q);
      divide<<<1, 32, 0, On>>>(Scalars, Parts, false);
      combine<<<Blocks, Threads, 0, On>>>(X, X, P, Scalars, 1);
      combine<<<Blocks, Threads, 0, On>>>(R, R, Q, Scalars, -1);
      dot<<<Blocks, Threads, 0, On>>>(Parts, R, R);
      divide<<<1, 32, 0, On>>>(Scalars, Parts, true);
      combine<<<Blocks, Threads, 0, On>>>(P, R, P, Scalars, 1);
    }
    decide<<<1, 1, 0, On>>>(GoesOn, Rounds, Scalars);
  } while (cudaStreamSynchronize(On) == cudaSuccess && *GoesOn);
  double Residual = NAN;
  cudaMemcpyAsync(&Residual, Scalars, sizeof(Residual), cudaMemcpyDeviceToHost,
                  On);
  return cudaStreamSynchronize(On) == cudaSuccess ? Residual : NAN;
}
