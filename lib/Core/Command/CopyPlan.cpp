//===- CopyPlan.cpp - Checking a copy -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Command/CopyPlan.h"
#include "Support/Errors.h"
#include "Support/Structs.h"
#include "streamexecutor/CopyShape.h"
#include "llvm/Support/MathExtras.h"

namespace streamexecutor::detail {

/// The elements that a copy of everything moves.
static Expected<size_t> getLinearCount(const CopyRequest &Request,
                                       const SE_Copy &Copy) {

  if (Copy.Source.Bytes != Copy.Destination.Bytes)
    return invalidArgument(
        "the source has {0} elements, but the destination has {1}",
        Copy.Source.Bytes / Request.ElementSize,
        Copy.Destination.Bytes / Request.ElementSize);
  return Copy.Source.Bytes / Request.ElementSize;
}

/// Checks that a box fits one side, narrows the side to it and sets its
/// pitches.
static Error fitSide(const char *Role, CopyExtent Box, CopyLayout Layout,
                     size_t ElementSize, SE_Memory &Memory,
                     size_t (&Pitch)[2]) {
  if (!Box.Width || !Box.Height || !Box.Depth) {
    Memory.Bytes = 0;
    return Error::success();
  }
  const size_t Row =
      Box.Height > 1 || Box.Depth > 1 ? Layout.ElementsPerRow : Box.Width;
  const size_t Rows = Box.Depth > 1 ? Layout.RowsPerPlane : Box.Height;
  if (Row < Box.Width)
    return invalidArgument(
        "the {0}'s rows have {1} elements, but the copy is {2} wide", Role, Row,
        Box.Width);
  if (Rows < Box.Height)
    return invalidArgument(
        "the {0}'s planes have {1} rows, but the copy is {2} high", Role, Rows,
        Box.Height);

  const size_t LastRow =
      llvm::SaturatingMultiplyAdd(Box.Depth - 1, Rows, Box.Height - 1);
  const size_t Span = llvm::SaturatingMultiplyAdd(LastRow, Row, Box.Width);
  Expected<size_t> Bytes = getByteCount(Span, ElementSize);
  if (!Bytes)
    return Bytes.takeError();
  if (*Bytes > Memory.Bytes || Span == SIZE_MAX)
    return invalidArgument("the copy spans {0} elements, but the {1} has {2}",
                           Span, Role, Memory.Bytes / ElementSize);
  if (!Memory.Handle)
    return invalidArgument("the {0} is a null pointer", Role);
  Memory.Bytes = *Bytes;
  Pitch[0] = Row * ElementSize;
  Pitch[1] = Rows * Pitch[0];
  return Error::success();
}

/// Checks any amount against both sides, and narrows \p Copy to it.
static Error fitAmount(const CopyRequest &Request, SE_Copy &Copy) {
  CopyShape Shape({}, {}, {});
  if (const se_copy_shape *Given = Request.Shape)
    Shape = {{Given->width, Given->height, Given->depth},
             {Given->source_row, Given->source_rows_per_plane},
             {Given->destination_row, Given->destination_rows_per_plane}};
  else if (Error E = getLinearCount(Request, Copy).moveInto(Shape.Extent.Width))
    return E;

  const size_t Size = Request.ElementSize;
  if (Error E = fitSide("source", Shape.Extent, Shape.Source, Size, Copy.Source,
                        Copy.SourcePitch))
    return E;
  if (Error E = fitSide("destination", Shape.Extent, Shape.Destination, Size,
                        Copy.Destination, Copy.DestinationPitch))
    return E;
  Copy.Extent[0] = Shape.Extent.Width * Size;
  Copy.Extent[1] = Shape.Extent.Height;
  Copy.Extent[2] = Shape.Extent.Depth;

  // A box with no gaps on either side is one long row.
  const size_t Bytes = getCopiedBytes(Copy);
  if (Copy.Source.Bytes == Bytes && Copy.Destination.Bytes == Bytes)
    Copy = makeLinearCopy(Copy.Direction, Copy.Source, Copy.Destination);
  return Error::success();
}

/// Whether all of one side goes to all of the other, which leaves nothing to
/// fit.
static bool isWhole(const CopyRequest &Request, const SE_Copy &Copy) {
  return !Request.Shape && Copy.Source.Bytes == Copy.Destination.Bytes &&
         Copy.Source.Handle && Copy.Destination.Handle;
}

static BufferUse getUse(const MemoryRange &Side, const SE_Memory &Memory,
                        BufferUse::ModeTy Mode) {
  return BufferUse::of(Side, Mode).getPart(0, Memory.Bytes);
}

Expected<CopyPlan> CopyPlan::create(const CopyRequest &Request) {
  SE_Copy Copy = makeLinearCopy(Request.Direction, Request.Source.View,
                                Request.Destination.View);
  if (!isWhole(Request, Copy))
    if (Error E = fitAmount(Request, Copy))
      return E;
  CopyPlan Plan(
      Copy, getUse(Request.Source, Copy.Source, BufferUse::Read),
      getUse(Request.Destination, Copy.Destination, BufferUse::Write));
  if (Plan.getSource().Base == Plan.getDestination().Base)
    if (Error E = Plan.checkDisjoint())
      return E;
  return Plan;
}

Error CopyPlan::checkDisjoint() const {
  const size_t From = getSource().Offset, To = getDestination().Offset;
  if (From + Copy.Source.Bytes <= To || To + Copy.Destination.Bytes <= From)
    return Error::success();
  // Boxes side by side in one array interleave without touching.
  if (const size_t Pitch = Copy.SourcePitch[0];
      isStrided(Copy) && Pitch == Copy.DestinationPitch[0]) {
    const size_t Columns = (std::max(From, To) - std::min(From, To)) % Pitch;
    if (std::min(Columns, Pitch - Columns) >= Copy.Extent[0])
      return Error::success();
  }
  return invalidArgument("the source, {0} bytes from byte {1}, overlaps the "
                         "destination, {2} bytes "
                         "from byte {3} of the same buffer",
                         Copy.Source.Bytes, From, Copy.Destination.Bytes, To);
}

CopyPlan CopyPlan::getPiece(size_t SourceOffset, size_t DestinationOffset,
                            size_t Bytes) const {
  return {makeLinearCopy(
              Copy.Direction,
              getPart(Copy.Source, getSource().isFlat(), SourceOffset, Bytes),
              getPart(Copy.Destination, getDestination().isFlat(),
                      DestinationOffset, Bytes)),
          getSource().getPart(SourceOffset, Bytes),
          getDestination().getPart(DestinationOffset, Bytes)};
}

Error CopyPlan::forEachPiece(
    const DeviceImpl &Device,
    llvm::function_ref<Error(const CopyPlan &)> Submit) const {
  if (!isStrided(Copy) || Device.has(SE_CAPABILITY_STRIDED_COPIES))
    return Submit(*this);
  Error Result = Error::success();
  forEachRow(Copy, [&](size_t From, size_t To) {
    if (!Result)
      Result = Submit(getPiece(From, To, Copy.Extent[0]));
  });
  return Result;
}

} // namespace streamexecutor::detail
