//===- Fill.cpp - Filling memory with a pattern ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CAPI/Call.h"
#include "CAPI/Ranges.h"
#include "Core/Command/CopyPlan.h"
#include "llvm/Support/MathExtras.h"

using namespace streamexecutor;
using namespace streamexecutor::detail;

static Error submitFill(StreamImpl &S, const Operation &Op,
                        const MemoryRange &Range, llvm::StringRef Pattern) {
  const bool IsFlat = !Range.Base || Range.Base->isFlat();
  auto GetPart = [&](size_t Offset, size_t Bytes) {
    return getPart(Range.View, IsFlat, Offset, Bytes);
  };
  auto GetUse = [&](size_t Offset, size_t Bytes, BufferUse::ModeTy Mode) {
    return BufferUse::of(Range, Mode).getPart(Offset, Bytes);
  };

  // The widest unit that the device can store at every element's address.
  const size_t Unit = llvm::MinAlign(
      Range.getStart() | Pattern.size(),
      S.getQueue().getDevice().getProperties().MaxFillPatternBytes);
  auto Fill = [&](size_t Offset, size_t Bytes) {
    return S.submit({Op,
                     SE_Fill{sizeof(SE_Fill), GetPart(Offset, Bytes),
                             Pattern.data() + Offset, Unit},
                     GetUse(Offset, Bytes, BufferUse::Write)});
  };
  if (Pattern.drop_front(Unit) == Pattern.drop_back(Unit))
    return Fill(0, Range.View.Bytes);

  // Write one element unit by unit, and then keep doubling what is written.
  for (size_t Offset = 0; Offset < Pattern.size(); Offset += Unit)
    if (Error E = Fill(Offset, Unit))
      return E;
  for (size_t Done = Pattern.size(); Done < Range.View.Bytes; Done *= 2) {
    const size_t Bytes = std::min(Done, Range.View.Bytes - Done);
    const CopyPlan Doubling(makeLinearCopy(SE_COPY_DEVICE_TO_DEVICE,
                                           GetPart(0, Bytes),
                                           GetPart(Done, Bytes)),
                            GetUse(0, Bytes, BufferUse::Read),
                            GetUse(Done, Bytes, BufferUse::Write));
    if (Error E = S.submit(Doubling.getCommand(Op)))
      return E;
  }
  return Error::success();
}

/// `GetRange()` gives the destination, once the arguments have been checked.
template <typename F>
static se_error *fill(Call &C, se_stream *Stream, const void *Pattern,
                      size_t PatternBytes, F GetRange) {
  return C.pointer(Pattern, "the pattern")
      .require(PatternBytes, "the pattern is empty")
      .enqueue(Stream, [&](StreamImpl &On) -> Error {
        constexpr const char *Role = "the destination";
        const Queue &Target = On.getQueue();
        Expected<MemoryRange> Range = GetRange();
        if (Range && Range->isByAddress() &&
            Range->View.Bytes == SE_UNKNOWN_SIZE)
          return invalidArgument("a fill of a bare address needs a count");
        if (Error E =
                Range ? resolveUsable(*Range, Target, Role) : Range.takeError())
          return E;
        const size_t Bytes = Range->View.Bytes;
        if (Bytes == 0)
          return Error::success();
        if (!Range->View.Handle)
          return invalidArgument("{0} is a null pointer", Role);
        if (Bytes % PatternBytes)
          return invalidArgument(
              "{0} bytes are not a whole number of {1}-byte patterns", Bytes,
              PatternBytes);
        if (Range->Base && Range->Base->isOnHost() &&
            !Target.getDevice().has(SE_CAPABILITY_PINNED_ARGUMENTS))
          return unsupported("{0} cannot fill pinned host memory",
                             Target.getDevice().describe());
        return submitFill(On, C.getOperation(), *Range,
                          {static_cast<const char *>(Pattern), PatternBytes});
      });
}

se_error *se_stream_fill(se_stream *Stream, const se_memory *Memory,
                         const void *Pattern, size_t PatternBytes,
                         const se_site *Site) {
  return fill(Call(__func__, Site).memory(Memory), Stream, Pattern,
              PatternBytes, [&] { return MemoryRange::of(*Memory); });
}

se_error *se_memfill(se_stream *Stream, void *To, const void *Pattern,
                     size_t PatternBytes, size_t Count) {
  Call C(__func__);
  return fill(C, Stream, Pattern, PatternBytes, [&]() -> Expected<MemoryRange> {
    Expected<size_t> Bytes = getByteCount(Count, PatternBytes);
    if (!Bytes)
      return Bytes.takeError();
    return MemoryRange::at(To, *Bytes);
  });
}
