//===- Language.cu - Control flow, calls and memory -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Common.h"

KERNEL(collatz) {
  unsigned Steps = 0;
  for (unsigned long long N = In[GLOBAL] % 100000 + 1; N != 1; ++Steps)
    N = N % 2 ? 3 * N + 1 : N / 2;
  Out[GLOBAL] = Steps;
}

KERNEL(nestedExits) {
  unsigned Sum = 0, I = 0;
  for (; I < 20; ++I) {
    if (In[GLOBAL + I] % 3 == 0)
      continue;
    for (unsigned J = 0; J < In[I] % 7; ++J) {
      if ((In[GLOBAL + J] ^ I) % 29 == 0)
        goto Done;
      Sum = Sum * 31 + J;
    }
    if (Sum % 53 == 1)
      return;
  }
Done:
  Out[GLOBAL] = Sum + I;
}

KERNEL(irreducible) {
  unsigned X = In[GLOBAL], Count = 0;
  if (X & 1)
    goto Second;
First:
  X = X * 5 + 1;
Second:
  X ^= X >> 3;
  if (++Count < 9 && X % 5)
    goto First;
  Out[GLOBAL] = X + Count;
}

KERNEL(switchOdd) {
  unsigned X = In[GLOBAL];
  switch (X % 9) {
  case 0:
    X += threadIdx.y;
    break;
  case 1:
    X *= threadIdx.z;
    [[fallthrough]];
  case 2:
    X = ~X;
    break;
  case 3:
    X /= In[1] | 1;
    break;
  case 5:
    X = In[X % 4096];
    break;
  case 6:
    X %= 1000;
    break;
  default:
    X >>= threadIdx.x;
  }
  Out[GLOBAL] = X;
}

KERNEL(indexThatWraps) {
  // Within the first warp, the index passes from the largest int to the least.
  const long long Index = int(GLOBAL + 0x7FFFFFF0 + (In[0] == 0));
  if (Index < 0)
    Out[GLOBAL] = (In + 0x80000000LL)[Index];
}

KERNEL(sortLocalArray) {
  short Items[12];
  for (int I = 0; I < 12; ++I) {
    int J = I;
    for (; J > 0 && Items[J - 1] > short(In[GLOBAL + I]); --J)
      Items[J] = Items[J - 1];
    Items[J] = In[GLOBAL + I];
  }
  Out[GLOBAL] = Items[In[GLOBAL] % 12];
}

__device__ __noinline__ unsigned fibonacci(unsigned N) {
  return N < 2 ? N : fibonacci(N - 1) + 3 * fibonacci(N - 2);
}
KERNEL(recursion) {
  Out[GLOBAL] = fibonacci(In[GLOBAL] % 11) + fibonacci(GLOBAL % 3);
}

__device__ __noinline__ unsigned twice(unsigned X) { return 2 * X; }
__device__ __noinline__ unsigned square(unsigned X) { return X * X; }
__device__ unsigned (*Table[])(unsigned) = {twice, square, fibonacci};
KERNEL(functionPointers) {
  Out[GLOBAL] = Table[In[GLOBAL] % 3](In[GLOBAL] % 7);
}

struct Shape {
  __device__ virtual unsigned getArea() const { return Side * Side; }
  unsigned Side;
};
struct Cube : Shape {
  __device__ unsigned getArea() const override { return 6 * Shape::getArea(); }
};
KERNEL(virtualCalls) {
  Shape Flat;
  Cube Solid;
  Shape *volatile Chosen = In[GLOBAL] & 4 ? &Flat : &Solid;
  Chosen->Side = In[GLOBAL];
  Out[GLOBAL] = Chosen->getArea();
}

struct Record {
  char Tag;
  double Weight;
  short Parts[5];
};
__device__ __noinline__ Record grow(Record R, int By) {
  R.Parts[By % 5] += R.Tag;
  R.Weight *= By;
  return R;
}
KERNEL(structsByValue) {
  const Record R = grow({char(In[GLOBAL]), 1.5, {1, 2, 3, 4, 5}}, GLOBAL);
  Out[GLOBAL] = R.Parts[In[GLOBAL] % 5] + int(R.Weight);
}

__constant__ short Weights[2][3] = {{1, -2, 3}, {40, 50}};
__device__ const char *Greeting = "hello, world";
__device__ __noinline__ unsigned readAnywhere(const unsigned *At) {
  return *At + 3 * __isShared(At) + 5 * __isGlobal(At);
}
KERNEL(genericAddresses) {
  __shared__ unsigned Tile[256];
  unsigned Own = Weights[GLOBAL % 2][GLOBAL % 3] + Greeting[GLOBAL % 12];
  Tile[THREAD] = In[GLOBAL] / 2;
  __syncthreads();
  Out[GLOBAL] = readAnywhere(GLOBAL % 3 == 0   ? &Own
                             : GLOBAL % 3 == 1 ? &Tile[255 - THREAD]
                                               : &In[GLOBAL]);
}

KERNEL(vectorsAndBytes) {
  const uint4 Four = reinterpret_cast<const uint4 *>(In)[GLOBAL];
  const char2 Two = reinterpret_cast<const char2 *>(In)[GLOBAL * 3];
  reinterpret_cast<ushort2 *>(Out)[GLOBAL] =
      make_ushort2(Four.x + Four.w * Two.x, Four.y ^ Four.z ^ Two.y);
}

KERNEL(wideIntegers) {
  const unsigned __int128 Big =
      (unsigned __int128)In[GLOBAL] << 80 | In[GLOBAL + 1];
  const long long Signed = (long long)int(In[GLOBAL]) * In[7];
  Out[GLOBAL] = unsigned(Big * Big / (In[GLOBAL + 2] | 1) >> 40) +
                Signed / (int(In[GLOBAL + 3]) | 1) + Signed % 1000003;
}

KERNEL(treeReduction) {
  extern __shared__ unsigned Sums[];
  Sums[THREAD] = In[GLOBAL];
  for (unsigned Half = 128; Half; Half /= 2) {
    __syncthreads();
    if (THREAD < Half)
      Sums[THREAD] += Sums[THREAD + Half];
  }
  __syncthreads();
  Out[GLOBAL] = Sums[THREAD];
}

KERNEL(productSquare) {
  __shared__ float A[16][16], B[16][17];
  float Sum = 0;
  for (int Tile = 0; Tile < 4; ++Tile) {
    A[threadIdx.y][threadIdx.x] = REAL(In[GLOBAL + 256 * Tile]);
    B[threadIdx.x][threadIdx.y] = REAL(In[THREAD + 256 * Tile]);
    __syncthreads();
    for (int K = 0; K < 16; ++K)
      Sum = fmaf(A[threadIdx.y][K], B[K][threadIdx.x], Sum);
    __syncthreads();
  }
  Out[GLOBAL] = __float_as_uint(Sum);
}

KERNEL(stencilSquare) {
  const int X = threadIdx.x, Y = blockIdx.x * 16 + threadIdx.y;
  Out[GLOBAL] = (X ? In[Y * 16 + X - 1] : 0) +
                (X < 15 ? In[Y * 16 + X + 1] : 0) +
                (Y ? In[Y * 16 + X - 16] : 0) - 3 * In[Y * 16 + X];
}

__device__ __noinline__ unsigned rotateBlock(unsigned *Tile, unsigned X) {
  __syncthreads();
  Tile[THREAD] = X;
  __syncthreads();
  return Tile[(THREAD + 37) % 200];
}
KERNEL(barriersAfterExits) {
  __shared__ unsigned Tile[256];
  if (THREAD >= 200)
    return;
  Out[GLOBAL] = rotateBlock(Tile, rotateBlock(Tile, In[GLOBAL]) + THREAD);
}

KERNEL(heap) {
  auto *Items = static_cast<unsigned *>(malloc(8));
  Items[GLOBAL % 2] = In[GLOBAL];
  Out[GLOBAL] = static_cast<volatile unsigned *>(Items)[GLOBAL % 2];
  free(Items);
}
