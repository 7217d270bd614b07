//===- Programs.cu - Sound kernels, which programs misuse -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Common.h"

// Findings at the same instruction are one, so cases that would give the same
// finding each have their own kernel.
#define ADD_ONE(Name)                                                          \
  __global__ void Name(const unsigned *In, unsigned *Out) {                    \
    Out[GLOBAL] = In[GLOBAL] + 1;                                              \
  }

ADD_ONE(addOne)
ADD_ONE(pastBorrowedPart)
ADD_ONE(pastBorrowedArray)
ADD_ONE(readsPastSlice)
ADD_ONE(recycledBuffer)

__global__ void copyBytes(const unsigned char *In, unsigned char *Out) {
  Out[GLOBAL] = In[GLOBAL];
}

__global__ void copyAt(const unsigned *In, unsigned *Out, long long Offset) {
  Out[Offset + GLOBAL] = In[GLOBAL];
}

#define COPY_THROUGH_TABLE(Name)                                               \
  __global__ void Name(const unsigned *In, unsigned *const *Table) {           \
    Table[0][GLOBAL] = In[GLOBAL];                                             \
  }

COPY_THROUGH_TABLE(droppedInTable)
COPY_THROUGH_TABLE(cachedInTable)

__global__ void copyThroughShared(const unsigned *In, unsigned *Out) {
  extern __shared__ unsigned Tile[];
  Tile[THREAD] = In[THREAD];
  __syncthreads();
  Out[THREAD] = Tile[63 - THREAD];
}

/// Reads Early and writes Mark before the wait, and does the rest after it.
__global__ void addAroundWait(const unsigned *Early, const unsigned *Late,
                              unsigned *Mark, unsigned *Out) {
  const unsigned First = Early[GLOBAL];
  if (Mark)
    Mark[GLOBAL] = 0;
  asm volatile("griddepcontrol.wait;" ::: "memory");
  Out[GLOBAL] = First + Late[GLOBAL];
}

__global__ void addOneAndYield(const unsigned *In, unsigned *Out) {
  asm volatile("griddepcontrol.launch_dependents;");
  Out[GLOBAL] = In[GLOBAL] + 1;
}
