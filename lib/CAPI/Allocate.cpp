//===- Allocate.cpp - Allocation in stream order --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CAPI/Check.h"
#include "Core/Memory/AddressMap.h"

using namespace streamexecutor;
using namespace streamexecutor::detail;

LLVM_ATTRIBUTE_NOINLINE static se_error *
allocateCarefully(const char *Name, se_stream *Stream, size_t Count,
                  size_t Size, se_memory *Out, BufferShadow::OriginTy Origin) {
  return Call(Name).handle(Stream).result(Out).perform([&]() -> Error {
    Expected<size_t> Bytes = getByteCount(Count, Size);
    MemoryRange Range;
    if (Error E = Bytes ? route(unwrap(Stream)).allocate(*Bytes, Range)
                        : Bytes.takeError())
      return giveNew(std::move(E), Origin, Out);
    return giveNew(std::move(Range), Origin, Out);
  });
}

LLVM_ATTRIBUTE_ALWAYS_INLINE static se_error *
allocate(const char *Name, se_stream *Stream, size_t Count, size_t Size,
         se_memory *Out, BufferShadow::OriginTy Origin) {
  size_t Bytes = 0;
  if (LLVM_UNLIKELY(!isValid(Stream) || !Out || unwrap(Stream).isRecorder() ||
                    !isOrdinaryCaller() ||
                    __builtin_mul_overflow(Count, Size, &Bytes)))
    return allocateCarefully(Name, Stream, Count, Size, Out, Origin);
  Error E = static_cast<Queue &>(unwrap(Stream))
                .allocate(Bytes, *new (Out) MemoryRange);
  return LLVM_LIKELY(!E) ? nullptr : Call(Name).report(std::move(E));
}

se_error *se_stream_allocate(se_stream *Stream, size_t Count, size_t Size,
                             se_memory *Out) {
  return allocate(__func__, Stream, Count, Size, Out, BufferShadow::Allocated);
}

se_error *se_malloc(se_stream *Stream, size_t Bytes, void **Address) {
  Call C(__func__);
  MemoryRange Range;
  if (C.result(Address).isOK())
    if (se_error *Failure = allocate(__func__, Stream, Bytes, 1,
                                     reinterpret_cast<se_memory *>(&Range),
                                     BufferShadow::AllocatedByAddress))
      return Failure;
  return C.run(
      [&] { return AddressMap::keep(std::move(Range)).moveInto(*Address); });
}

se_error *se_free(se_stream *Stream, void *Address) {
  return Call(__func__).handle(Stream).run([&]() -> Error {
    if (isForkedChild())
      return reportNoDriver();
    if (!Address)
      return Error::success();
    Queue &On = unwrap(Stream).getQueue();
    Expected<Ref<Buffer>> Freed =
        AddressMap::release(Address, [&](Buffer &Found) {
          return On.checkReaches(Found.getDevice(), "the memory");
        });
    // The stream's work may have reached the memory in ways that no one saw.
    if (Freed) {
      (*Freed)->setStamp(On.getTimeline(), On.getTimeline().now());
      route(unwrap(Stream)).keepForRecordedWork(**Freed);
    }
    return Freed.takeError();
  });
}

template <typename F>
static se_error *withQueue(Call &C, se_stream *Stream, F Body) {
  return C.handle(Stream).run([&]() -> Error {
    if (isForkedChild())
      return reportNoDriver();
    // Collecting garbage runs deleters, which may release the stream.
    Body(*Ref<Queue>(&unwrap(Stream).getQueue()));
    return Error::success();
  });
}

se_error *se_stream_get_cache_statistics(se_stream *Stream,
                                         se_memory_cache_statistics *Out) {
  return withQueue(
      Call(__func__).output(Out, "the statistics"), Stream, [&](Queue &On) {
        se_memory_cache_statistics Counts = On.getCache().getStatistics();
        Counts.struct_size = Out->struct_size;
        *Out = Counts;
      });
}

se_error *se_stream_set_cache_limit(se_stream *Stream, size_t Bytes) {
  Call C(__func__);
  return withQueue(C, Stream,
                   [&](Queue &On) { On.getCache().setLimit(Bytes); });
}

se_error *se_stream_trim_cache(se_stream *Stream, size_t KeptBytes) {
  Call C(__func__);
  return withQueue(C, Stream, [&](Queue &On) {
    if (mayCallDriver())
      On.getCollector().collectAll();
    On.getCache().trim(KeptBytes);
  });
}
