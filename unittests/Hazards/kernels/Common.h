//===- Common.h - What the planted kernels share ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_HAZARDS_KERNELS_COMMON_H
#define STREAMEXECUTOR_UNITTESTS_HAZARDS_KERNELS_COMMON_H

/// Begins a kernel that is compiled twice: with its fault, and as its twin.
#define KERNEL_OF(Name, ...)                                                   \
  template <bool Fault> __global__ void Name(__VA_ARGS__);                     \
  void (*Name##Forms[])(__VA_ARGS__) = {Name<false>, Name<true>};              \
  template <bool Fault> __global__ void Name(__VA_ARGS__)

/// The same, with the buffers that Rig::launchAlone passes.
#define KERNEL(Name)                                                           \
  KERNEL_OF(Name, const unsigned *In, unsigned *Out, unsigned *Zeros,          \
            unsigned *Fresh)

#define THREAD threadIdx.x
#define BLOCK blockIdx.x
#define GLOBAL (blockIdx.x * blockDim.x + threadIdx.x)
/// A one that the compiler cannot see.
#define ONE In[0]

/// The size of Fresh, which was never written.
constexpr unsigned FreshWords = 250;

__device__ inline unsigned toShared(const void *Address) {
  return __cvta_generic_to_shared(Address);
}

template <bool Releases> __device__ void raiseFlag(unsigned *Flag) {
  if (Releases)
    asm volatile("st.release.gpu.u32 [%0], 1;" ::"l"(Flag) : "memory");
  else
    asm volatile("st.relaxed.gpu.u32 [%0], 1;" ::"l"(Flag) : "memory");
}

template <bool Acquires>
__device__ void awaitFlag(const unsigned *Flag, unsigned Wanted = 1) {
  unsigned Seen;
  do {
    if (Acquires)
      asm volatile("ld.acquire.gpu.u32 %0, [%1];"
                   : "=r"(Seen)
                   : "l"(Flag)
                   : "memory");
    else
      asm volatile("ld.relaxed.gpu.u32 %0, [%1];"
                   : "=r"(Seen)
                   : "l"(Flag)
                   : "memory");
  } while (Seen != Wanted);
}

#endif // STREAMEXECUTOR_UNITTESTS_HAZARDS_KERNELS_COMMON_H
