//===- TensorRows.cpp - The rows that one tensor copy moves ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Instructions/TensorRows.h"
#include "Support/Errors.h"
#include "streamexecutor/detail/TensorElements.h"

#include <algorithm>

namespace streamexecutor::ptxcpu {

/// A kernel may have built the map, so nothing has checked it.
static Error checkMap(const TensorMap &Map) {
  if (!detail::getTensorElementBytes(Map.Element) || Map.Fill > SE_FILL_NAN ||
      Map.Swizzle > SE_SWIZZLE_128_BYTES || Map.Mode > SE_TENSOR_IM2COL ||
      Map.Interleave > SE_INTERLEAVE_32_BYTES ||
      Map.LastDimension >= TensorMap::MaxRank || !Map.Address)
    return invalidArgument("its tensor map is not one that ptx-cpu made");
  if (Map.Interleave && Map.LastDimension < 2)
    return invalidArgument("its map is interleaved, but has a rank below 3");
  const unsigned Alignment = Map.Interleave == SE_INTERLEAVE_32_BYTES ? 32 : 16;
  if (Map.Address % Alignment ||
      std::any_of(Map.Strides, Map.Strides + Map.LastDimension,
                  [=](uint64_t Stride) { return Stride % Alignment; }))
    return invalidArgument(
        "its map's address and strides are not all multiples of {0} bytes",
        Alignment);
  return Error::success();
}

static Error checkRequest(const TensorMap &Map, const TensorRequest &Request) {
  if (Request.Rank != Map.LastDimension + 1U)
    return invalidArgument("it has {0} dimensions, but its map has {1}",
                           Request.Rank, Map.LastDimension + 1);
  if (Request.Mode != Map.Mode)
    return invalidArgument("its map is {0} for im2col, unlike the instruction",
                           Map.Mode == SE_TENSOR_IM2COL ? "made" : "not made");
  const int32_t *At = Request.Coordinates;
  if (!Map.Interleave &&
      int64_t(At[0]) * detail::getTensorElementBytes(Map.Element) % 16)
    return invalidArgument(
        "its first coordinate, {0}, is not at a multiple of 16 bytes", At[0]);
  if (const int32_t Lowest = *std::min_element(At, At + Request.Rank);
      Lowest < 0 && !Request.IsLoad)
    return invalidArgument("it writes at a negative coordinate, {0}", Lowest);
  return Error::success();
}

Error TensorRows::planRow(const TensorRequest &Request) {
  Origin = Map.Address;
  if (Map.Interleave) {
    End = Pitch = Bytes = 8 << Map.Interleave;
    return Error::success();
  }
  const int64_t Size = detail::getTensorElementBytes(Map.Element),
                First = Request.Coordinates[0] * Size;
  Bytes = (Map.LastInBox[0] + 1) * Size;
  // A row that is shorter than the swizzle still takes all of its room.
  Pitch = Map.Swizzle ? 16 << Map.Swizzle : Bytes;
  if (Bytes % 16 || Bytes > Pitch)
    return invalidArgument("its box has rows of {0} bytes, which must be a "
                           "multiple of 16 and fit in any swizzle",
                           Bytes);
  // A GPU writes 16 bytes at a time, even where the tensor ends among them.
  const int64_t Width = llvm::alignTo((Map.LastIndex[0] + int64_t(1)) * Size,
                                      Request.IsLoad ? 1 : 16);
  Begin = std::clamp<int64_t>(-First, 0, Bytes);
  End = std::clamp<int64_t>(Width - First, Begin, Bytes);
  Origin += First + Begin;
  return Error::success();
}

/// Makes the first axes, which are W, H and D, run between the corners.
Error TensorRows::planPixels(const TensorRequest &Request) {
  const unsigned Spatial = Request.Rank - 2;
  for (unsigned I = 0; I < Spatial; ++I) {
    Axis &A = Axes[I];
    A.First = Map.LowerCorner[I];
    A.Last = int64_t(A.Extent) - 1 + Map.UpperCorner[I];
    A.Offset = Request.Offsets[I];
    // The offsets share 16 bits. One that is too large is cut short or spills
    // into the next, depending on how ptxas packs them.
    if (const int64_t Most = llvm::maxUIntN(16 / Spatial); A.Offset > Most)
      return invalidArgument("its offset {0} is {1}, but must not exceed {2}",
                             I, A.Offset, Most);
    if (A.Start < A.First || A.Start > A.Last)
      return invalidArgument("its coordinate {0} is {1}, but its map's "
                             "corners allow {2} to {3}",
                             I + !Map.Interleave, A.Start, A.First, A.Last);
    if (!Request.IsLoad && (Map.LowerCorner[I] < 0 || Map.UpperCorner[I] > 0))
      return invalidArgument(
          "it writes, but its map's corners lie outside the image");
  }
  Axes[AxisCount - 1].Last = INT64_MAX;
  return Error::success();
}

Error TensorRows::planAxes(const TensorRequest &Request) {
  uint64_t Rows = 1;
  for (unsigned I = !Map.Interleave; I < Request.Rank; ++I) {
    // A copy takes one group of channels, whatever its box says.
    const bool IsGroups = Map.Interleave && I + 2 == Request.Rank;
    const int64_t Start = Request.Coordinates[I], Step = Map.Skipped[I] + 1,
                  Reach = IsGroups ? 0 : Map.LastInBox[I];
    Axes[AxisCount++] = {Start,
                         Start,
                         Start + Reach,
                         Step,
                         0,
                         Map.LastIndex[I] + uint64_t(1),
                         I ? Map.Strides[I - 1] : Bytes};
    Rows *= Reach / Step + 1;
  }
  if (Map.Mode == SE_TENSOR_IM2COL) {
    Rows = Map.LastPixel + 1;
    if (Error E = planPixels(Request))
      return E;
  }
  if (Rows * Pitch > 256 << 10)
    return invalidArgument("its box of {0} bytes fits in no shared memory",
                           Rows * Pitch);
  Count = Rows;
  return Error::success();
}

Expected<TensorRows> TensorRows::plan(const TensorMap &Map,
                                      const TensorRequest &Request) {
  if (Error E = checkMap(Map))
    return E;
  if (Error E = checkRequest(Map, Request))
    return E;
  TensorRows Rows;
  Rows.Map = Map;
  if (Error E = Rows.planRow(Request))
    return E;
  if (Error E = Rows.planAxes(Request))
    return E;
  return Rows;
}

void TensorRows::forEach(
    llvm::function_ref<void(uint32_t, char *)> Visit) const {
  int64_t At[TensorMap::MaxRank] = {};
  for (unsigned I = 0; I < AxisCount; ++I)
    At[I] = Axes[I].Start;
  for (uint32_t Index = 0; Index < Count; ++Index) {
    uint64_t Address = Origin;
    bool IsInside = Begin != End;
    for (unsigned I = 0; I < AxisCount; ++I) {
      const uint64_t Coordinate = At[I] + Axes[I].Offset;
      IsInside &= Coordinate < Axes[I].Extent;
      Address += Coordinate * Axes[I].Stride;
    }
    Visit(Index, IsInside ? reinterpret_cast<char *>(Address) : nullptr);
    for (unsigned I = 0;
         I < AxisCount && (At[I] += Axes[I].Step) > Axes[I].Last; ++I)
      At[I] = Axes[I].First;
  }
}

} // namespace streamexecutor::ptxcpu
