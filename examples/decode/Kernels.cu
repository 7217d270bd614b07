//===- Kernels.cu - The kernels of a transformer's step -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A cursor is two ints on the device: a token and its position. A kernel that
/// is given one takes them from there, in place of its arguments.
///
//===----------------------------------------------------------------------===//

#include "Shape.h"

using namespace decode;

static __device__ int getIndex() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}

static __device__ float add(float A, float B) { return A + B; }
static __device__ float larger(float A, float B) { return fmaxf(A, B); }

template <float Combine(float, float)>
static __device__ float reduceWarp(float Value) {
  for (int Distance = 16; Distance; Distance /= 2)
    Value = Combine(Value, __shfl_xor_sync(~0U, Value, Distance));
  return Value;
}

/// Every thread gets the result.
template <float Combine(float, float)>
static __device__ float reduceBlock(float Value, float Identity) {
  __shared__ float Warps[32];
  const unsigned Lane = threadIdx.x % 32;
  Value = reduceWarp<Combine>(Value);
  // Some threads may still be reading the previous call's values.
  __syncthreads();
  if (Lane == 0)
    Warps[threadIdx.x / 32] = Value;
  __syncthreads();
  return reduceWarp<Combine>(Lane < blockDim.x / 32 ? Warps[Lane] : Identity);
}

/// The product of the four elements that start at index I of each array.
static __device__ float dot4(const float *A, const float *B, int I) {
  const float4 X = *reinterpret_cast<const float4 *>(A + I);
  const float4 Y = *reinterpret_cast<const float4 *>(B + I);
  return X.x * Y.x + X.y * Y.y + X.z * Y.z + X.w * Y.w;
}

__global__ void embed(float *X, const float *Table, const int *Cursor,
                      int Token) {
  if (Cursor)
    Token = Cursor[0];
  if (const int I = getIndex(); I < Width)
    X[I] = Table[Token * Width + I];
}

/// One block divides X by its root mean square.
__global__ void normalize(float *Out, const float *X, const float *Gain) {
  float Sum = 0;
  for (int I = threadIdx.x; I < Width; I += Threads)
    Sum += X[I] * X[I];
  const float Scale = rsqrtf(reduceBlock<add>(Sum, 0) / Width + NormEpsilon);
  for (int I = threadIdx.x; I < Width; I += Threads)
    Out[I] = Gain[I] * Scale * X[I];
}

/// Sets Out to Matrix * X, or adds that to it, with a warp for each row.
__global__ void multiply(float *Out, const float *Matrix, const float *X,
                         int Rows, int Columns, bool Adds) {
  const int Row = getIndex() / 32, Lane = threadIdx.x % 32;
  if (Row >= Rows)
    return;
  float Sum = 0;
  for (int I = 4 * Lane; I < Columns; I += 4 * 32)
    Sum += dot4(Matrix + Row * Columns, X, I);
  Sum = reduceWarp<add>(Sum);
  if (Lane == 0)
    Out[Row] = Adds ? Out[Row] + Sum : Sum;
}

/// Rotates Q and K by their position, and appends K and V to the caches.
__global__ void rotate(float *Q, const float *K, const float *V, float *Keys,
                       float *Values, const int *Cursor, int Position) {
  const int I = 2 * getIndex();
  if (I >= Width)
    return;
  if (Cursor)
    Position = Cursor[1];
  float Sin, Cos;
  sincosf(Position * powf(RotationBase, -float(I % HeadWidth) / HeadWidth),
          &Sin, &Cos);
  auto Turn = [&](float *To, const float *From) {
    const float A = From[I], B = From[I + 1];
    To[I] = A * Cos - B * Sin;
    To[I + 1] = A * Sin + B * Cos;
  };
  Turn(Q, Q);
  Turn(Keys + Position * Width, K);
  Values[Position * Width + I] = V[I];
  Values[Position * Width + I + 1] = V[I + 1];
}

/// A block for each head, with a float of shared memory for each position.
__global__ void attend(float *Out, const float *Q, const float *Keys,
                       const float *Values, const int *Cursor, int Position) {
  extern __shared__ float Scores[];
  __shared__ float Parts[Threads];
  if (Cursor)
    Position = Cursor[1];
  const int Head = blockIdx.x * HeadWidth;
  float Max = -INFINITY, Sum = 0;
  for (int T = threadIdx.x; T <= Position; T += Threads) {
    float Dot = 0;
    for (int I = Head; I < Head + HeadWidth; I += 4)
      Dot += dot4(Q, Keys + T * Width, I);
    Scores[T] = Dot * rsqrtf(HeadWidth);
    Max = fmaxf(Max, Scores[T]);
  }
  Max = reduceBlock<larger>(Max, -INFINITY);
  for (int T = threadIdx.x; T <= Position; T += Threads) {
    Scores[T] = expf(Scores[T] - Max);
    Sum += Scores[T];
  }
  Sum = reduceBlock<add>(Sum, 0);

  // Groups of threads, each as wide as a head, share out the positions.
  constexpr int Groups = Threads / HeadWidth;
  const int Group = threadIdx.x / HeadWidth, I = threadIdx.x % HeadWidth;
  float Mixed = 0;
  for (int T = Group; Group < Groups && T <= Position; T += Groups)
    Mixed += Scores[T] * Values[T * Width + Head + I];
  Parts[threadIdx.x] = Mixed;
  __syncthreads();
  if (Group > 0)
    return;
  for (int Other = 1; Other < Groups; ++Other)
    Mixed += Parts[Other * HeadWidth + I];
  Out[Head + I] = Mixed / Sum;
}

/// SwiGLU, in place.
__global__ void activate(float *Gate, const float *Up) {
  if (const int I = getIndex(); I < HiddenWidth)
    Gate[I] = Gate[I] / (1 + expf(-Gate[I])) * Up[I];
}

/// One block advances the cursor to the first token with the largest logit.
__global__ void choose(int *Cursor, const float *Logits) {
  __shared__ int Best;
  if (threadIdx.x == 0)
    Best = Vocabulary - 1;
  float Max = -INFINITY;
  int Token = Vocabulary - 1;
  for (int I = threadIdx.x; I < Vocabulary; I += blockDim.x)
    if (Logits[I] > Max) {
      Max = Logits[I];
      Token = I;
    }
  if (reduceBlock<larger>(Max, -INFINITY) == Max)
    atomicMin(&Best, Token);
  __syncthreads();
  if (threadIdx.x > 0)
    return;
  Cursor[0] = Best;
  ++Cursor[1];
}
