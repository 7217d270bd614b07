//===- Addresses.cu - Accesses at bad addresses ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Common.h"

#include <cassert>

KERNEL(oneBytePastEnd) {
  if (THREAD == 41)
    reinterpret_cast<char *>(Fresh)[4 * FreshWords - 1 + Fault] = 1;
  Out[THREAD] = In[THREAD];
}

KERNEL(loadPastEnd) {
  Fresh[FreshWords - 1 - THREAD] = 0;
  __syncthreads();
  Out[THREAD] = In[THREAD] + Fresh[FreshWords - 1 - THREAD + Fault];
}

KERNEL(beforeStart) { Out[static_cast<int>(THREAD) - Fault] = In[THREAD]; }

KERNEL(vectorAcrossEnd) {
  if (THREAD == 0)
    reinterpret_cast<uint4 *>(Fresh)[FreshWords / 4 - !Fault] =
        *reinterpret_cast<const uint4 *>(In);
  Out[THREAD] = In[THREAD];
}

KERNEL(atomicPastEnd) { atomicAdd(&Out[THREAD + Fault], In[THREAD]); }

__device__ unsigned Table[64];

KERNEL(pastVariable) {
  Table[THREAD + Fault * ONE] = In[THREAD];
  __syncthreads();
  Out[THREAD] = Table[THREAD];
}

KERNEL(pastShared) {
  __shared__ unsigned Tile[64];
  Tile[THREAD + Fault * ONE] = In[THREAD];
  __syncthreads();
  Out[THREAD] = Tile[THREAD];
}

KERNEL(intoNextSharedArray) {
  __shared__ unsigned First[64], Second[64];
  First[THREAD] = Second[THREAD] = 0;
  __syncthreads();
  First[THREAD + Fault * ONE] = In[THREAD];
  __syncthreads();
  Out[THREAD] = First[THREAD] + Second[THREAD];
}

KERNEL(pastLocal) {
  unsigned Own[16];
  for (unsigned I = 0; I < 16 * ONE; ++I)
    Own[I + Fault * ONE] = In[THREAD];
  Out[THREAD] = Own[ONE + THREAD % 8];
}

KERNEL(nullPointer) {
  auto *Null = reinterpret_cast<unsigned *>(size_t(Zeros[0]));
  (Fault ? Null : Out)[THREAD] = In[THREAD];
}

// The ISA has atomics for global and shared memory only.
KERNEL(atomicOnLocal) {
  unsigned Own[2] = {};
  unsigned *Address = Fault ? Own : &Zeros[THREAD];
  asm volatile("" : "+l"(Address)::"memory");
  Out[THREAD] = In[THREAD] + atomicAdd(Address, 1);
}

template <typename T> __device__ T &atByte(void *Base, unsigned Offset) {
  return *reinterpret_cast<T *>(static_cast<char *>(Base) + Offset);
}

KERNEL(misalignedGlobal) {
  Out[THREAD] = In[THREAD] + atByte<unsigned>(Zeros, (Fault ? 2 : 4) * ONE);
}

KERNEL(misalignedVector) {
  const uint4 Four = atByte<uint4>(Zeros, (Fault ? 8 : 16) * ONE);
  Out[THREAD] = In[THREAD] + Four.x + Four.y + Four.z + Four.w;
}

KERNEL(misalignedShared) {
  __shared__ unsigned Tile[64];
  Tile[THREAD] = 0;
  __syncthreads();
  Out[THREAD] = In[THREAD] + atByte<unsigned>(Tile, (Fault ? 1 : 4) * ONE);
}

KERNEL(misalignedLocal) {
  unsigned Own[16];
  for (unsigned I = 0; I < 16 * ONE; ++I)
    Own[I] = In[THREAD];
  Out[THREAD] = atByte<unsigned>(Own, (Fault ? 2 : 4) * ONE);
}

/// Two words from the heap, whose uses the compiler cannot remove.
__device__ volatile unsigned *allocatePair() {
  void *Address = malloc(8);
  asm volatile("" : "+l"(Address)::"memory");
  return static_cast<unsigned *>(Address);
}

__device__ void release(volatile unsigned *Words) {
  free(const_cast<unsigned *>(Words));
}

KERNEL(pastHeapBlock) {
  volatile unsigned *Words = allocatePair();
  Words[1 + Fault] = 1;
  release(Words);
  Out[0] = ONE;
}

KERNEL(useAfterFree) {
  volatile unsigned *Words = allocatePair();
  if (Fault)
    release(Words);
  Words[0] = 1;
  if (!Fault)
    release(Words);
  Out[0] = ONE;
}

KERNEL(doubleFree) {
  volatile unsigned *Words = allocatePair();
  release(Words);
  release(Fault ? Words : nullptr);
  Out[0] = ONE;
}

KERNEL(invalidFree) {
  release(allocatePair() + Fault);
  Out[0] = ONE;
}

KERNEL(heapLeak) {
  volatile unsigned *Words = allocatePair();
  if (!Fault)
    release(Words);
  Out[0] = ONE;
}

KERNEL(writesConst) {
  const_cast<unsigned *>(Fault ? In : Zeros)[64 + THREAD] = 0;
  Out[THREAD] = In[THREAD];
}

KERNEL(failedAssertion) {
  assert(ONE != Fault);
  Out[0] = ONE;
}

__device__ __noinline__ unsigned descend(const unsigned *In, unsigned Depth) {
  return Depth ? descend(In, Depth - 1) / In[0] : 1;
}

KERNEL(stackOverflow) { Out[0] = descend(In, (Fault ? 1 << 20 : 2) * ONE); }

KERNEL(nullFunction) {
  auto *Function = Zeros[0] == Fault ? descend : nullptr;
  asm volatile("" : "+l"(Function));
  Out[0] = Function(In, 0);
}
