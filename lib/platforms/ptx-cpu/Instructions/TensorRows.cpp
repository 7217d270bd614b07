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
      Map.LastDimension >= TensorMap::MaxRank || !Map.Address)
    return invalidArgument("its tensor map is not one that ptx-cpu made");
  if (Map.Interleave)
    return unsupported("ptx-cpu does not have interleaved tensors");
  if (Map.Skipped[0])
    return invalidArgument("its map's first element stride is {0}, not 1",
                           Map.Skipped[0] + 1);
  if (Map.Address % 16 ||
      std::any_of(Map.Strides, Map.Strides + Map.LastDimension,
                  [](uint64_t Stride) { return Stride % 16; }))
    return invalidArgument(
        "its map's address and strides are not all multiples of 16 bytes");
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
  if (int64_t(At[0]) * detail::getTensorElementBytes(Map.Element) % 16)
    return invalidArgument(
        "its first coordinate, {0}, is not at a multiple of 16 bytes", At[0]);
  if (const int32_t Lowest = *std::min_element(At, At + Request.Rank);
      Lowest < 0 && !Request.IsLoad)
    return invalidArgument("it writes at a negative coordinate, {0}", Lowest);
  return Error::success();
}

Error TensorRows::planAxes(const TensorRequest &Request) {
  const bool IsTiled = Map.Mode == SE_TENSOR_TILED;
  uint64_t Rows = IsTiled ? 1 : Map.LastPixel + 1;
  for (unsigned I = 0; I < Map.LastDimension; ++I) {
    const int64_t Start = Request.Coordinates[I + 1],
                  Step = Map.Skipped[I + 1] + 1;
    if (IsTiled) {
      Axes[I] = {Start, Start, Start + Map.LastInBox[I + 1], Step, 0};
      Rows *= Map.LastInBox[I + 1] / Step + 1;
    } else if (I + 1 == Map.LastDimension) {
      if (Step != 1)
        return unsupported("ptx-cpu cannot skip images in im2col");
      Axes[I] = {Start, Start, INT64_MAX, 1, 0};
    } else {
      Axes[I] = {Start, Map.LowerCorner[I],
                 int64_t(Map.LastIndex[I + 1]) + Map.UpperCorner[I], Step,
                 Request.Offsets[I]};
      if (Start < Axes[I].First || Start > Axes[I].Last)
        return invalidArgument("its coordinate {0} is {1}, but its map's "
                               "corners allow {2} to {3}",
                               I + 1, Start, Axes[I].First, Axes[I].Last);
    }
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
  const int64_t Size = detail::getTensorElementBytes(Map.Element),
                First = Request.Coordinates[0] * Size;
  Rows.Bytes = (Map.LastInBox[0] + 1) * Size;
  // A row that is shorter than the swizzle still takes all of its room.
  Rows.Pitch = Map.Swizzle ? 16 << Map.Swizzle : Rows.Bytes;
  if (Rows.Bytes % 16 || Rows.Bytes > Rows.Pitch)
    return invalidArgument("its box has rows of {0} bytes, which must be a "
                           "multiple of 16 and fit in any swizzle",
                           Rows.Bytes);
  Rows.Begin = std::clamp<int64_t>(-First, 0, Rows.Bytes);
  Rows.End = std::clamp<int64_t>((Map.LastIndex[0] + int64_t(1)) * Size - First,
                                 Rows.Begin, Rows.Bytes);
  Rows.Origin = Map.Address + First + Rows.Begin;
  if (Error E = Rows.planAxes(Request))
    return E;
  return Rows;
}

void TensorRows::forEach(
    llvm::function_ref<void(uint32_t, char *)> Visit) const {
  const unsigned Outer = Map.LastDimension;
  int64_t At[TensorMap::MaxRank - 1] = {};
  for (unsigned I = 0; I < Outer; ++I)
    At[I] = Axes[I].Start;
  for (uint32_t Index = 0; Index < Count; ++Index) {
    uint64_t Address = Origin;
    bool IsInside = Begin != End;
    for (unsigned I = 0; I < Outer; ++I) {
      const uint64_t Coordinate = At[I] + Axes[I].Offset;
      IsInside &= Coordinate <= Map.LastIndex[I + 1];
      Address += Coordinate * Map.Strides[I];
    }
    Visit(Index, IsInside ? reinterpret_cast<char *>(Address) : nullptr);
    for (unsigned I = 0; I < Outer && (At[I] += Axes[I].Step) > Axes[I].Last;
         ++I)
      At[I] = Axes[I].First;
  }
}

} // namespace streamexecutor::ptxcpu
