//===- Fill.cpp - Fills, with a pattern of any size -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Command/CopyPlan.h"
#include "Core/Queue/Routing.h"
#include "llvm/Support/MathExtras.h"

namespace streamexecutor {

using namespace detail;

static Error submitFill(StreamImpl &S, const Operation &Op,
                        const MemoryRange &Range, llvm::StringRef Pattern) {
  const bool IsFlat = Range.Base->isFlat();
  auto GetPart = [&](size_t Offset, size_t Bytes) {
    return getPart(Range.View, IsFlat, Offset, Bytes);
  };
  auto GetUse = [&](size_t Offset, size_t Bytes, BufferUse::ModeTy Mode) {
    return BufferUse::of(Range, Mode).getPart(Offset, Bytes);
  };

  // The widest unit that the device can store at every element's address.
  const uintptr_t Start = IsFlat
                              ? reinterpret_cast<uintptr_t>(Range.View.Handle)
                              : Range.View.Offset;
  const size_t Unit = llvm::MinAlign(
      Start | Pattern.size(),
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

Stream &Stream::fill(const MemoryRange &Dst, const void *Pattern,
                     size_t PatternBytes, SourceLocation Where) {
  const Operation Op{"thenFill", Where};
  return enqueue(*this, Op, [&](StreamImpl &S) -> Error {
    if (Error E = S.getQueue().checkMemory(Dst, "the destination"))
      return E;
    if (Dst.View.Bytes == 0)
      return Error::success();
    return submitFill(S, Op, Dst,
                      {static_cast<const char *>(Pattern), PatternBytes});
  });
}

} // namespace streamexecutor
