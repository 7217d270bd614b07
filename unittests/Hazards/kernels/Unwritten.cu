//===- Unwritten.cu - Uses of values that were never written --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Async.h"

KERNEL(unwrittenSummand) {
  if (!Fault || THREAD != 41)
    Fresh[THREAD] = 0;
  __syncthreads();
  Out[THREAD] = In[THREAD] + Fresh[THREAD];
}

// The twin only moves the word.
KERNEL(unwrittenCondition) {
  Out[THREAD] = In[THREAD];
  if (!Fault)
    Zeros[THREAD] = Fresh[THREAD];
  else if (Fresh[THREAD] == 12345)
    atomicAdd(Zeros, 1);
}

KERNEL(unwrittenIndex) {
  if (!Fault)
    Fresh[THREAD] = THREAD;
  __syncthreads();
  Out[THREAD] = In[Fresh[THREAD] % 64];
}

KERNEL(unwrittenAccumulator) {
  if (!Fault && THREAD == 0)
    Fresh[0] = 0;
  __syncthreads();
  atomicAdd(Fresh, In[THREAD]);
  __syncthreads();
  Out[THREAD] = Fresh[0];
}

// The twin loads the same word, and masks off its last byte.
KERNEL(unwrittenByte) {
  auto *Bytes = reinterpret_cast<unsigned char *>(&Fresh[THREAD]);
  Bytes[0] = Bytes[1] = Bytes[2] = 0;
  __syncthreads();
  Out[THREAD] = In[THREAD] + (Fresh[THREAD] & (Fault ? ~0U : 0xFFFFFFU) * ONE);
}

// The twin copies the padding with its struct.
KERNEL(unwrittenPadding) {
  auto *Records = reinterpret_cast<uint2 *>(Fresh);
  Records[THREAD].x = In[THREAD];
  __syncthreads();
  Records[32 + THREAD] = Records[THREAD];
  __syncthreads();
  Out[THREAD] = Records[32 + THREAD].x + Fault * Records[32 + THREAD].y;
}

// Half of the twin's lanes compute with garbage, and drop the result.
KERNEL(unwrittenSharedTail) {
  __shared__ unsigned Tile[32];
  if (THREAD < 16)
    Tile[THREAD] = In[THREAD];
  __syncthreads();
  unsigned Sum = Tile[THREAD];
  for (unsigned Step = Fault ? 16 : 8; Step; Step /= 2)
    Sum += __shfl_xor_sync(~0U, Sum, Step);
  Out[THREAD] = __shfl_sync(~0U, Sum, 0);
}

// The twin's select discards the garbage.
KERNEL(unwrittenSelected) {
  __shared__ volatile unsigned Tile[64];
  if (THREAD < 40)
    Tile[THREAD] = In[THREAD];
  __syncthreads();
  const unsigned Loaded = Tile[THREAD], Spare = In[THREAD];
  unsigned Chosen;
  asm("{ .reg .pred p; setp.lt.u32 p, %3, %4; selp.u32 %0, %1, %2, p; }"
      : "=r"(Chosen)
      : "r"(Loaded), "r"(Spare), "r"(THREAD), "r"(40 + Fault));
  Out[THREAD] = Chosen * ONE;
}

// Each block starts with shared memory of its own.
KERNEL(otherBlocksShared) {
  __shared__ unsigned Tile[32];
  if (!Fault || BLOCK == 0)
    Tile[THREAD] = 0;
  __syncthreads();
  Out[GLOBAL] = In[GLOBAL] + Tile[THREAD ^ ONE];
}

KERNEL(unwrittenThroughCopy) {
  __shared__ unsigned Tile[2][32];
  copyWord(&Tile[0][THREAD], &Zeros[THREAD]);
  copyWord(&Tile[1][THREAD], &Fresh[THREAD]);
  commitCopies();
  awaitCopies<0>();
  Out[THREAD] = In[THREAD] + Tile[Fault][THREAD];
}

KERNEL(unwrittenLocal) {
  unsigned Table[16];
  for (unsigned I = 0; I < (16 - Fault) * ONE; ++I)
    Table[I] = Zeros[I];
  Out[THREAD] = In[THREAD] + Table[THREAD % 16];
}

KERNEL(unwrittenHeap) {
  auto *Words = static_cast<unsigned *>(malloc(8));
  Words[ONE - 1] = 0;
  Out[THREAD] = In[THREAD] + Words[ONE - !Fault];
  free(Words);
}

// The twin reads from absent lanes too, and drops what it gets.
KERNEL(absentLane) {
  unsigned Word = In[THREAD];
  if (THREAD < 16) {
    const unsigned Next = __shfl_down_sync(0xFFFF, Word, 1);
    if (Fault || THREAD < 15)
      Word = Next - 7;
  }
  Out[THREAD] = Word;
}
