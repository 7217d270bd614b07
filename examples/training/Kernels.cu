//===- Kernels.cu - What a training step does between products ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A matrix is stored column by column, and has a column for each sample. Sums
/// are taken in a fixed order, so that every run has the same losses.
///
//===----------------------------------------------------------------------===//

#include "Shape.h"

using namespace training;

static __device__ int getIndex() { return blockIdx.x * Threads + threadIdx.x; }

/// Adds the bias to each sample. A hidden layer then applies ReLU.
__global__ void activate(float *Outputs, const float *Bias, int Width,
                         bool IsHidden) {
  const int I = getIndex();
  if (I >= Width * Batch)
    return;
  const float Sum = Outputs[I] + Bias[I % Width];
  Outputs[I] = IsHidden ? fmaxf(Sum, 0) : Sum;
}

/// Gives each sample's cross-entropy, and the gradient of their mean.
__global__ void score(float *Losses, float *Gradient, const float *Logits,
                      const int *Labels) {
  const int Sample = getIndex();
  if (Sample >= Batch)
    return;
  const float *Own = Logits + Sample * Classes;
  float Max = -INFINITY, Sum = 0;
  for (int I = 0; I < Classes; ++I)
    Max = fmaxf(Max, Own[I]);
  for (int I = 0; I < Classes; ++I)
    Sum += expf(Own[I] - Max);
  const int Label = Labels[Sample];
  Losses[Sample] = logf(Sum) + Max - Own[Label];
  for (int I = 0; I < Classes; ++I)
    Gradient[Sample * Classes + I] =
        (expf(Own[I] - Max) / Sum - (I == Label)) / Batch;
}

/// Takes a gradient back through ReLU.
__global__ void mask(float *Gradient, const float *Outputs, int Count) {
  if (const int I = getIndex(); I < Count && Outputs[I] <= 0)
    Gradient[I] = 0;
}

/// Sums each row over the batch, with a warp for each row.
__global__ void sumRows(float *Sums, const float *Matrix, int Width) {
  const int Row = getIndex() / 32, Lane = threadIdx.x % 32;
  if (Row >= Width)
    return;
  float Sum = 0;
  for (int Sample = Lane; Sample < Batch; Sample += 32)
    Sum += Matrix[Sample * Width + Row];
  for (int Distance = 16; Distance; Distance /= 2)
    Sum += __shfl_down_sync(~0U, Sum, Distance);
  if (Lane == 0)
    Sums[Row] = Sum;
}

/// If there is a stored rate, it takes the place of the argument.
__global__ void descend(float *Parameters, const float *Gradient, int Count,
                        const float *StoredRate, float Rate) {
  if (const int I = getIndex(); I < Count)
    Parameters[I] -= (StoredRate ? *StoredRate : Rate) * Gradient[I];
}

__global__ void decay(float *StoredRate) { *StoredRate *= Decay; }
