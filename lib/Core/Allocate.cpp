//===- Allocate.cpp - Allocation in stream order --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/GraphImpl.h"
#include "Core/MemoryCache.h"

namespace streamexecutor {

using namespace detail;

LLVM_ATTRIBUTE_NOINLINE static Error allocateCarefully(StreamImpl *S,
                                                       size_t Count,
                                                       size_t Size,
                                                       MemoryRange &Range) {
  if (Error E = S ? checkMayCallDriver() : reportMovedFrom("stream"))
    return E;
  Expected<size_t> Bytes = getByteCount(Count, Size);
  if (!Bytes)
    return Bytes.takeError();
  Recording *Active = Recording::find(S);
  if (!Active)
    return S->getCache().allocate(*Bytes, Range);
  return Active->Commands.allocate(*Bytes, S->getTimeline(), Range, [&] {
    return S->getCache().allocate(*Bytes, Range);
  });
}

Error Stream::allocateInto(MemoryRange &Range, size_t Count, size_t Size,
                           SourceLocation Where) {
  size_t Bytes = 0;
  Error E = LLVM_LIKELY(Impl && isOrdinaryCaller() &&
                        !__builtin_mul_overflow(Count, Size, &Bytes))
                ? Impl->getCache().allocate(Bytes, Range)
                : allocateCarefully(Impl.get(), Count, Size, Range);
  return LLVM_LIKELY(!E) ? std::move(E)
                         : Operation{"allocate", Where}.annotate(std::move(E));
}

MemoryCacheStatistics Stream::getCacheStatistics() const {
  return Impl && !isForkedChild() ? Impl->getCache().getStatistics()
                                  : MemoryCacheStatistics();
}

void Stream::setCacheLimit(size_t Bytes) {
  if (Impl && !isForkedChild())
    Impl->getCache().setLimit(Bytes);
}

void Stream::trimCache(size_t KeptBytes) {
  if (!Impl || isForkedChild())
    return;
  if (mayWait())
    Impl->getDevice().collect();
  Impl->getCache().trim(KeptBytes);
}

} // namespace streamexecutor
