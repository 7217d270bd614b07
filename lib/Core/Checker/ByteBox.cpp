//===- ByteBox.cpp - The bytes that an access touches ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Checker/ByteBox.h"

#include "Support/Structs.h"

#include "llvm/ADT/STLExtras.h"

namespace streamexecutor::detail {

ByteBox ByteBox::ofCopy(const SE_Copy &Copy, bool IsSource, uintptr_t Begin) {
  const size_t Span = (IsSource ? Copy.Source : Copy.Destination).Bytes;
  if (!isStrided(Copy) || Span == getCopiedBytes(Copy))
    return {Begin, Begin + Span};
  const size_t *Pitch = IsSource ? Copy.SourcePitch : Copy.DestinationPitch;
  return {Begin,    Begin + Span,   Copy.Extent[0],
          Pitch[0], Copy.Extent[1], Pitch[1]};
}

std::optional<ByteRun> ByteBox::findRun(uintptr_t From) const {
  From = std::max(From, Begin);
  if (From >= End)
    return std::nullopt;
  if (!RowBytes)
    return ByteRun{From, End};
  const size_t InPlane = (From - Begin) % PlanePitch;
  const size_t Row = InPlane / RowPitch + (InPlane % RowPitch >= RowBytes);
  const uintptr_t Start =
      From - InPlane + (Row < Rows ? Row * RowPitch : PlanePitch);
  return ByteRun{std::max(From, Start), Start + RowBytes};
}

std::optional<ByteRun> ByteBox::findOverlap(const ByteBox &Other) const {
  for (auto Mine = findRun(Other.Begin); Mine;) {
    const std::optional<ByteRun> Theirs = Other.findRun(Mine->Begin);
    if (!Theirs)
      break;
    if (Theirs->Begin < Mine->End)
      return ByteRun{Theirs->Begin, std::min(Mine->End, Theirs->End)};
    Mine = findRun(Theirs->Begin);
  }
  return std::nullopt;
}

void UnwrittenBytes::write(ByteRun Run) {
  auto *First = llvm::partition_point(
      Gaps, [&](const ByteRun &Gap) { return Gap.End <= Run.Begin; });
  auto *Last = std::partition_point(First, Gaps.end(), [&](const ByteRun &Gap) {
    return Gap.Begin < Run.End;
  });
  if (First == Last || Run.Begin == Run.End)
    return;
  const ByteRun Before = {First->Begin, Run.Begin},
                After = {Run.End, Last[-1].End};
  auto *Position = Gaps.erase(First, Last);
  for (const ByteRun &Rest : {After, Before})
    if (Rest.Begin < Rest.End)
      Position = Gaps.insert(Position, Rest);
  if (Gaps.size() > MaxGaps)
    Gaps.clear();
}

void UnwrittenBytes::write(const ByteBox &Box) {
  for (auto Run = Box.findRun(Box.Begin); Run && !Gaps.empty();
       Run = Box.findRun(Run->End))
    write(*Run);
}

void UnwrittenBytes::copy(const UnwrittenBytes &Source, ByteRun From,
                          uintptr_t To) {
  const uintptr_t Shift = To - From.Begin;
  while (From.Begin < From.End) {
    const ByteRun Gap = Source.find({From.Begin, From.End})
                            .value_or(ByteRun{From.End, From.End});
    write(ByteRun{From.Begin + Shift, Gap.Begin + Shift});
    From.Begin = Gap.End;
  }
}

std::optional<ByteRun> UnwrittenBytes::find(const ByteBox &Box) const {
  for (const auto *Gap = llvm::partition_point(
           Gaps, [&](const ByteRun &Each) { return Each.End <= Box.Begin; });
       Gap != Gaps.end() && Gap->Begin < Box.End; ++Gap)
    if (const auto Found = Box.findOverlap({Gap->Begin, Gap->End}))
      return Found;
  return std::nullopt;
}

} // namespace streamexecutor::detail
