//===- Numbers.cu - The math library and matrices -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Common.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define NEAR(Name, Expression)                                                 \
  KERNEL(near##Name) {                                                         \
    const float X = REAL(In[GLOBAL]), Y = fabsf(REAL(In[GLOBAL + 1]));         \
    Out[GLOBAL] = __float_as_uint(Expression);                                 \
  }

NEAR(Exponentials, expf(X) + logf(Y) + powf(Y, X / 4) + tanhf(X))
NEAR(Angles, sinf(X * 1e6F) + cosf(Y) + atan2f(X, Y))
NEAR(Special, erff(X) + lgammaf(Y) + cbrtf(X) + fmodf(X, Y))
NEAR(Doubles, float(exp(double(X)) + log(double(Y)) + sin(X * 1e12) +
                    pow(double(Y), 0.3) + erfc(double(X))))
NEAR(Fast, __expf(X) + __sinf(X / 4) + __fdividef(X, Y) + rsqrtf(Y))

KERNEL(exactFloats) {
  const float X = __uint_as_float(In[GLOBAL]),
              Y = __uint_as_float(In[GLOBAL + 1]);
  Out[GLOBAL] = __float_as_uint(__fadd_rn(sqrtf(X), X / Y)) ^
                __float_as_uint(fmaxf(rintf(X), Y)) ^
                __double2loint(sqrt(fabs(double(X))) / Y);
}

KERNEL(smallFloats) {
  const __half2 Halves =
      __floats2half2_rn(REAL(In[GLOBAL]), REAL(In[GLOBAL + 1]));
  const __nv_bfloat16 Brain = __float2bfloat16(REAL(In[GLOBAL + 2]));
  const __half2 Fused = __hfma2(
      Halves, __hmax2(Halves, __lowhigh2highlow(Halves)), __habs2(Halves));
  Out[GLOBAL] = reinterpret_cast<const unsigned &>(Fused) +
                __bfloat16_as_ushort(__hfma(Brain, Brain, Brain)) +
                __hlt(Halves.x, Halves.y);
}

/// Small whole numbers make a product exact in any order.
static __device__ unsigned makeHalves(unsigned Word) {
  const __half2 Pair = __floats2half2_rn(int(Word % 7) - 3, Word / 7 % 5);
  return reinterpret_cast<const unsigned &>(Pair);
}
static __device__ unsigned makeFloat(unsigned Word) {
  return __float_as_uint(int(Word % 9) - 4);
}
static __device__ unsigned makeBrains(unsigned Word) {
  return makeFloat(Word) | makeFloat(Word / 9) >> 16;
}

/// The accumulators are %0 to %7, and the factors %8 to %13.
#define PRODUCT(Name, MakeFactor, MakeSum, Text)                               \
  KERNEL(Name) {                                                               \
    unsigned D[8], F[6], Hash = 0;                                             \
    for (int I = 0; I < 8; ++I) {                                              \
      D[I] = MakeSum(In[GLOBAL + 300 * I]);                                    \
      F[I % 6] = MakeFactor(In[GLOBAL + 301 * I + 1]);                         \
    }                                                                          \
    asm("mma.sync.aligned." Text ";"                                           \
        : "+r"(D[0]), "+r"(D[1]), "+r"(D[2]), "+r"(D[3]), "+r"(D[4]),          \
          "+r"(D[5]), "+r"(D[6]), "+r"(D[7])                                   \
        : "r"(F[0]), "r"(F[1]), "r"(F[2]), "r"(F[3]), "r"(F[4]), "r"(F[5]));   \
    for (const unsigned Word : D)                                              \
      Hash = Hash * 31 + (Word ^ Word >> 16);                                  \
    Out[GLOBAL] = Hash;                                                        \
  }
#define FOUR "{%0,%1,%2,%3}"
#define EIGHT "{%0,%1,%2,%3,%4,%5,%6,%7}"
#define DEEP ", {%8,%9,%10,%11}, {%12,%13}, "
#define SHALLOW ", {%8,%9}, {%10}, "
#define QUADS ", {%8,%9}, {%10,%11}, "

PRODUCT(halves16, makeHalves, makeFloat,
        "m16n8k16.row.col.f32.f16.f16.f32 " FOUR DEEP FOUR)
PRODUCT(halves8, makeHalves, makeHalves,
        "m16n8k8.row.col.f16.f16.f16.f16 {%0,%1}" SHALLOW "{%0,%1}")
PRODUCT(brains16, makeBrains, makeFloat,
        "m16n8k16.row.col.f32.bf16.bf16.f32 " FOUR DEEP FOUR)
PRODUCT(brains8, makeBrains, makeFloat,
        "m16n8k8.row.col.f32.bf16.bf16.f32 " FOUR SHALLOW FOUR)
PRODUCT(tensor8, makeFloat, makeFloat,
        "m16n8k8.row.col.f32.tf32.tf32.f32 " FOUR DEEP FOUR)
PRODUCT(tensor4, makeFloat, makeFloat,
        "m16n8k4.row.col.f32.tf32.tf32.f32 " FOUR SHALLOW FOUR)
PRODUCT(quadsByRow, makeHalves, makeFloat,
        "m8n8k4.row.col.f32.f16.f16.f32 " EIGHT QUADS EIGHT)
PRODUCT(quadsByColumn, makeHalves, makeHalves,
        "m8n8k4.col.row.f16.f16.f16.f16 " FOUR QUADS FOUR)

KERNEL(matrixTransfers) {
  __shared__ uint4 Rows[256];
  unsigned R[4] = {In[GLOBAL], In[GLOBAL + 1024], In[GLOBAL + 2048],
                   In[GLOBAL + 3072]};
  const unsigned Own = __cvta_generic_to_shared(&Rows[THREAD]),
                 Other = __cvta_generic_to_shared(&Rows[THREAD ^ 45]);
  asm volatile(
      "stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1,%2,%3,%4};" ::
          "r"(Own),
      "r"(R[0]), "r"(R[1]), "r"(R[2]), "r"(R[3])
      : "memory");
  __syncthreads();
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0,%1}, [%2];"
               : "=r"(R[0]), "=r"(R[1])
               : "r"(Other)
               : "memory");
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {%0}, [%1];"
               : "=r"(R[2])
               : "r"(Other)
               : "memory");
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(R[3]));
  Out[GLOBAL] = R[0] + 3 * R[1] + 5 * R[2] + 7 * R[3];
}
