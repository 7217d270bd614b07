//===- Kernels.cu - Six kernels, in CUDA C++ and OpenCL C -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Both compilers get this one text, so the two platforms run the same kernels.
///
//===----------------------------------------------------------------------===//

#ifdef __CUDACC__
#define kernel extern "C" __global__
#define GLOBAL
#define SHARED __shared__
#define THREAD(Axis) int(Axis ? threadIdx.y : threadIdx.x)
#define BLOCK(Axis) int(Axis ? blockIdx.y : blockIdx.x)
#define SYNC() __syncthreads()
#define ADD atomicAdd
#else
#define GLOBAL global
#define SHARED local
#define THREAD(Axis) (int)get_local_id(Axis)
#define BLOCK(Axis) (int)get_group_id(Axis)
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)
#define ADD atomic_add
#endif

kernel void stream(GLOBAL const float *In, GLOBAL float *Out, int N) {
  const int I = BLOCK(0) * 256 + THREAD(0);
  if (I < N)
    Out[I] = 2 * In[I] + Out[I];
}

kernel void stencil(GLOBAL const float *In, GLOBAL float *Out, int N) {
  const int X = BLOCK(0) * 32 + THREAD(0), Y = BLOCK(1) * 8 + THREAD(1),
            I = Y * N + X;
  if (X > 0 && Y > 0 && X < N - 1 && Y < N - 1)
    Out[I] = In[I - 1] + In[I + 1] + In[I - N] + In[I + N] - 4 * In[I];
}

kernel void reduction(GLOBAL const float *In, GLOBAL float *Out, int N) {
  SHARED float Sums[256];
  const int T = THREAD(0), I = BLOCK(0) * 256 + T;
  Sums[T] = I < N ? In[I] : 0;
  for (int Half = 128; Half > 0; Half /= 2) {
    SYNC();
    if (T < Half)
      Sums[T] += Sums[T + Half];
  }
  if (T == 0)
    Out[BLOCK(0)] = Sums[0];
}

kernel void product(GLOBAL const float *In, GLOBAL float *Out, int N) {
  SHARED float A[16][16], B[16][16];
  const int X = THREAD(0), Y = THREAD(1), Column = BLOCK(0) * 16 + X,
            Row = BLOCK(1) * 16 + Y;
  float Sum = 0;
  for (int Tile = 0; Tile < N; Tile += 16) {
    A[Y][X] = In[Row * N + Tile + X];
    B[Y][X] = In[(N + Tile + Y) * N + Column];
    SYNC();
    for (int K = 0; K < 16; ++K)
      Sum += A[Y][K] * B[K][X];
    SYNC();
  }
  Out[Row * N + Column] = Sum;
}

kernel void divergent(GLOBAL const float *In, GLOBAL float *Out, int N) {
  const int I = BLOCK(0) * 256 + THREAD(0);
  int Steps = 0;
  for (unsigned Number = I % N + 1; Number != 1 && Steps < 1000; ++Steps)
    Number = Number % 2 ? 3 * Number + 1 : Number / 2;
  Out[I] = Steps + In[I];
}

kernel void histogram(GLOBAL const float *In, GLOBAL int *Out, int N) {
  SHARED int Bins[256];
  const int T = THREAD(0);
  Bins[T] = 0;
  SYNC();
  for (int I = BLOCK(0) * 16384 + T; I < N && I < (BLOCK(0) + 1) * 16384;
       I += 256)
    ADD(&Bins[(int)In[I]], 1);
  SYNC();
  ADD(&Out[T], Bins[T]);
}
