//===- Native.cpp - The streaming kernel, in C++ --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include <cstddef>

namespace streamexecutor::bench {

/// The compiler makes a version for each of these, as -march=native would for
/// one, so that the program still runs on another machine.
#ifdef __x86_64__
__attribute__((target_clones("avx512f", "avx2", "default")))
#endif
static void
stream(const float *In, float *Out, size_t Count) {
  for (size_t I = 0; I < Count; ++I)
    Out[I] = 2 * In[I] + Out[I];
}

void streamNatively(const float *In, float *Out, size_t Count) {
  stream(In, Out, Count);
}

} // namespace streamexecutor::bench
