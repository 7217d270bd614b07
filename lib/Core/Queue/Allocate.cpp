//===- Allocate.cpp - Allocation in stream order --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Queue/Routing.h"

namespace streamexecutor {

using namespace detail;

LLVM_ATTRIBUTE_NOINLINE static Error allocateCarefully(const Stream &S,
                                                       size_t Count,
                                                       size_t Size,
                                                       MemoryRange &Range) {
  StreamImpl *On = route(S);
  if (Error E = On ? checkMayCallDriver() : reportMovedFrom("stream"))
    return E;
  Expected<size_t> Bytes = getByteCount(Count, Size);
  return Bytes ? On->allocate(*Bytes, Range) : Bytes.takeError();
}

Error Stream::allocateInto(MemoryRange &Range, size_t Count, size_t Size,
                           SourceLocation Where) {
  size_t Bytes = 0;
  Error E = LLVM_LIKELY(Impl && !Impl->isRecorder() && isOrdinaryCaller() &&
                        !__builtin_mul_overflow(Count, Size, &Bytes))
                ? static_cast<Queue &>(*Impl).allocate(Bytes, Range)
                : allocateCarefully(*this, Count, Size, Range);
  return LLVM_LIKELY(!E) ? std::move(E)
                         : Operation{"allocate", Where}.annotate(std::move(E));
}

MemoryCacheStatistics Stream::getCacheStatistics() const {
  return Impl && !isForkedChild() ? Impl->getQueue().getCache().getStatistics()
                                  : MemoryCacheStatistics();
}

void Stream::setCacheLimit(size_t Bytes) {
  if (Impl && !isForkedChild())
    Impl->getQueue().getCache().setLimit(Bytes);
}

void Stream::trimCache(size_t KeptBytes) {
  if (!Impl || isForkedChild())
    return;
  const Ref<Queue> Target = &Impl->getQueue();
  if (mayCallDriver())
    Target->getCollector().collectAll();
  Target->getCache().trim(KeptBytes);
}

} // namespace streamexecutor
