//===- Transfers.cpp - Copies and fills -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Transfers.h"
#include "Support/Structs.h"
#include "platforms/cuda/KnownRange.h"
#include <algorithm>
#include <cstring>
#include <utility>

namespace streamexecutor::cuda {

template <typename BoxT> static BoxT makeBox(const SE_Copy &Copy) {
  BoxT Box = {};
  Box.srcMemoryType = Copy.Direction == SE_COPY_HOST_TO_DEVICE
                          ? CU_MEMORYTYPE_HOST
                          : CU_MEMORYTYPE_DEVICE;
  Box.dstMemoryType = Copy.Direction == SE_COPY_DEVICE_TO_HOST
                          ? CU_MEMORYTYPE_HOST
                          : CU_MEMORYTYPE_DEVICE;
  Box.srcHost = Copy.Source.Handle;
  Box.srcDevice = toDevicePointer(Copy.Source.Handle);
  Box.dstHost = Copy.Destination.Handle;
  Box.dstDevice = toDevicePointer(Copy.Destination.Handle);
  Box.WidthInBytes = Copy.Extent[0];
  Box.Height = Copy.Extent[1];
  Box.Depth = Copy.Extent[2];
  if (isStrided(Copy)) {
    Box.srcPitch = Copy.SourcePitch[0];
    Box.srcHeight = Copy.SourcePitch[1] / Copy.SourcePitch[0];
    Box.dstPitch = Copy.DestinationPitch[0];
    Box.dstHeight = Copy.DestinationPitch[1] / Copy.DestinationPitch[0];
  }
  return Box;
}

CUDA_MEMCPY3D translateCopy(const SE_Copy &Copy) {
  return makeBox<CUDA_MEMCPY3D>(Copy);
}

CUDA_MEMSET_NODE_PARAMS translateFill(const SE_Fill &Fill) {
  CUDA_MEMSET_NODE_PARAMS Set = {};
  Set.dst = toDevicePointer(Fill.Destination.Handle);
  std::memcpy(&Set.value, Fill.Pattern, Fill.PatternBytes);
  Set.elementSize = Fill.PatternBytes;
  Set.width = Fill.Destination.Bytes / Fill.PatternBytes;
  Set.height = 1;
  return Set;
}

static Error copyBytes(CUstream Stream, SE_CopyDirection Direction,
                       const void *From, void *To, size_t Bytes) {
  if (Direction == SE_COPY_HOST_TO_DEVICE)
    return Driver.cuMemcpyHtoDAsync(toDevicePointer(To), From, Bytes, Stream);
  if (Direction == SE_COPY_DEVICE_TO_HOST)
    return Driver.cuMemcpyDtoHAsync(To, toDevicePointer(From), Bytes, Stream);
  return Driver.cuMemcpyDtoDAsync(toDevicePointer(To), toDevicePointer(From),
                                  Bytes, Stream);
}

/// The driver refuses a copy that starts in pinned memory and runs past it.
static Error copyAcrossPinnedRanges(CUstream Stream, SE_CopyDirection Direction,
                                    const char *From, char *To, size_t Bytes) {
  while (Bytes) {
    const char *Host = Direction == SE_COPY_HOST_TO_DEVICE ? From : To;
    Expected<KnownRange> Known = findRange(Host);
    if (!Known)
      return Known.takeError();
    const size_t Step =
        Known->Bytes ? std::min(Bytes, Known->getBytesFrom(Host)) : Bytes;
    if (Error E = copyBytes(Stream, Direction, From, To, Step))
      return E;
    From += Step;
    To += Step;
    Bytes -= Step;
  }
  return Error::success();
}

/// Tries `CopyWhole()`, and if the driver refuses it, `CopyRow(From, To)` for
/// each row. The core has checked the sizes, so a refusal means a pinned
/// range's edge, or a pitch that is too long for the driver.
template <typename WholeF, typename RowF>
static Error copyWholeOrByRows(const SE_Copy &Copy, WholeF CopyWhole,
                               RowF CopyRow) {
  Error Result = CopyWhole();
  if (!hasKind(Result, ErrorKind::InvalidArgument))
    return Result;
  consumeError(std::exchange(Result, Error::success()));
  forEachRow(Copy, [&](size_t FromOffset, size_t ToOffset) {
    if (!Result)
      Result =
          CopyRow(static_cast<const char *>(Copy.Source.Handle) + FromOffset,
                  static_cast<char *>(Copy.Destination.Handle) + ToOffset);
  });
  return Result;
}

Error submitCopy(CUstream Stream, const SE_Copy &Copy) {
  auto CopyWhole = [&] {
    if (!isStrided(Copy))
      return copyBytes(Stream, Copy.Direction, Copy.Source.Handle,
                       Copy.Destination.Handle, Copy.Extent[0]);
    const CUDA_MEMCPY3D Box = translateCopy(Copy);
    return Driver.cuMemcpy3DAsync(&Box, Stream);
  };
  return copyWholeOrByRows(Copy, CopyWhole, [&](const char *From, char *To) {
    return copyAcrossPinnedRanges(Stream, Copy.Direction, From, To,
                                  Copy.Extent[0]);
  });
}

Error submitPeerCopy(CUstream Stream, const SE_Copy &Copy, Route Ends) {
  auto CopyRow = [&](const void *From, void *To) {
    return Driver.cuMemcpyPeerAsync(toDevicePointer(To), Ends.Destination,
                                    toDevicePointer(From), Ends.Source,
                                    Copy.Extent[0], Stream);
  };
  if (!isStrided(Copy))
    return CopyRow(Copy.Source.Handle, Copy.Destination.Handle);
  auto Box = makeBox<CUDA_MEMCPY3D_PEER>(Copy);
  Box.srcContext = Ends.Source;
  Box.dstContext = Ends.Destination;
  return copyWholeOrByRows(
      Copy, [&] { return Driver.cuMemcpy3DPeerAsync(&Box, Stream); }, CopyRow);
}

Error submitFill(CUstream Stream, const SE_Fill &Fill) {
  const CUDA_MEMSET_NODE_PARAMS Set = translateFill(Fill);
  if (Set.elementSize == 1)
    return Driver.cuMemsetD8Async(Set.dst, Set.value, Set.width, Stream);
  if (Set.elementSize == 2)
    return Driver.cuMemsetD16Async(Set.dst, Set.value, Set.width, Stream);
  return Driver.cuMemsetD32Async(Set.dst, Set.value, Set.width, Stream);
}

} // namespace streamexecutor::cuda
