//===- UncachedCopy.cpp - A copy that passes by the caches ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Support/UncachedCopy.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace streamexecutor {

void copyUncached(char *To, const char *From, size_t Bytes) {
  size_t Done = 0;
#ifdef __SSE2__
  // Only a line that is written whole need not be read.
  constexpr size_t LineBytes = 64;
  Done = std::min(Bytes, -reinterpret_cast<uintptr_t>(To) % LineBytes);
  std::memcpy(To, From, Done);
  for (; Bytes - Done >= LineBytes; Done += LineBytes)
    for (size_t At = Done; At != Done + LineBytes; At += sizeof(__m128i))
      _mm_stream_si128(
          reinterpret_cast<__m128i *>(To + At),
          _mm_loadu_si128(reinterpret_cast<const __m128i *>(From + At)));
  // No lock or atomic orders these stores.
  _mm_sfence();
#endif
  std::memcpy(To + Done, From + Done, Bytes - Done);
}

} // namespace streamexecutor
