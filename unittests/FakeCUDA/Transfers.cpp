//===- Transfers.cpp - The fake driver's copies and fills -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "FakeCUDA/Memory.h"

#include <cstring>

namespace fakecuda {

namespace {

/// One side of a copy.
struct Side {
  Side(CUmemorytype Type, const void *Host, CUdeviceptr Device, size_t Pitch,
       size_t Rows)
      : IsOnDevice(Type == CU_MEMORYTYPE_DEVICE),
        Begin(IsOnDevice ? toAddress(Device)
                         : static_cast<char *>(const_cast<void *>(Host))),
        Pitch(Pitch), Rows(Rows), Known(findOverlap(Begin)) {}

  char *getRow(size_t Y, size_t Z) const {
    return Begin + (Z * Rows + Y) * Pitch;
  }

  bool IsOnDevice;
  char *Begin;
  size_t Pitch, Rows;
  std::optional<Range> Known;
};

template <typename BoxT> Side getSource(const BoxT &Box) {
  return {Box.srcMemoryType, Box.srcHost, Box.srcDevice, Box.srcPitch,
          Box.srcHeight};
}
template <typename BoxT> Side getDestination(const BoxT &Box) {
  return {Box.dstMemoryType, Box.dstHost, Box.dstDevice, Box.dstPitch,
          Box.dstHeight};
}

/// \p FromUser and \p ToUser are the contexts through which each side is
/// reached.
template <typename BoxT>
CUresult makeCopy(const BoxT &Box, const Context &FromUser,
                  const Context &ToUser, Work &Task) {
  // What starts in a range must end in it, and only the host's side may be in
  // none. The driver finds a way to any memory but a pool's.
  auto IsAccessible = [&](const Side &S, const Context &User) {
    if (!S.Known)
      return !S.IsOnDevice;
    return S.getRow(Box.Height - 1, Box.Depth - 1) + Box.WidthInBytes <=
               S.Known->Begin + S.Known->Bytes &&
           (!S.Known->Source || S.Known->isMappedIn(User));
  };
  const Side From = getSource(Box), To = getDestination(Box);
  if (!IsAccessible(From, FromUser) || !IsAccessible(To, ToUser))
    return CUDA_ERROR_INVALID_VALUE;
  Task = [From, To, Width = Box.WidthInBytes, Height = Box.Height,
          Depth = Box.Depth] {
    for (size_t Z = 0; Z < Depth; ++Z)
      for (size_t Y = 0; Y < Height; ++Y)
        std::memcpy(To.getRow(Y, Z), From.getRow(Y, Z), Width);
  };
  return CUDA_SUCCESS;
}

CUresult copyBox(const CUDA_MEMCPY3D &Box, CUstream Handle) {
  const auto S = findStream(Handle);
  Work Task;
  if (const CUresult Result = makeCopy(Box, S->Owner, S->Owner, Task))
    return Result;
  const CUresult Result = S->submit(std::move(Task));
  // A download to pageable memory is over when the call returns.
  if (!getDestination(Box).Known && !S->isCapturing())
    S->mark().wait();
  return Result;
}

CUresult copyBox(const CUDA_MEMCPY3D_PEER &Box, CUstream Handle) {
  const auto S = findStream(Handle);
  if (S->isCapturing())
    return S->spoilCapture();
  const auto From = find<Context>(Box.srcContext),
             To = find<Context>(Box.dstContext);
  Work Task;
  const CUresult Result =
      From && To ? makeCopy(Box, *From, *To, Task) : CUDA_ERROR_INVALID_CONTEXT;
  return Result ? Result : S->submit(std::move(Task));
}

template <typename BoxT = CUDA_MEMCPY3D>
BoxT makeRow(CUmemorytype ToType, void *To, CUmemorytype FromType,
             const void *From, size_t Bytes) {
  BoxT Box = {};
  Box.srcMemoryType = FromType;
  Box.dstMemoryType = ToType;
  Box.srcDevice = reinterpret_cast<CUdeviceptr>(Box.srcHost = From);
  Box.dstDevice = reinterpret_cast<CUdeviceptr>(Box.dstHost = To);
  Box.WidthInBytes = Bytes;
  Box.Height = Box.Depth = 1;
  return Box;
}

template <typename T>
CUresult fill(CUdeviceptr To, T Value, size_t Count, CUstream Handle) {
  const auto S = findStream(Handle);
  Work Task;
  const CUresult Result =
      makeFill({To, 0, Value, sizeof(T), Count, 1}, S->Owner, Task);
  return Result ? Result : S->submit(std::move(Task));
}

} // namespace

CUresult makeGraphCopy(const CUDA_MEMCPY3D &Box, Context &On, Work &Task) {
  if (const CUresult Result = makeCopy(Box, On, On, Task))
    return Result;
  for (const Side &S : {getSource(Box), getDestination(Box)})
    if (!S.IsOnDevice && S.Known)
      Task = [&On, Begin = S.Begin, Id = S.Known->Id, Copy = std::move(Task)] {
        if (const std::optional<Range> Now = findOverlap(Begin);
            Now && Now->Id == Id)
          Copy();
        else
          On.Fault = CUDA_ERROR_LAUNCH_FAILED;
      };
  return CUDA_SUCCESS;
}

CUresult makeFill(const CUDA_MEMSET_NODE_PARAMS &Fill, const Context &On,
                  Work &Task) {
  char *Begin = toAddress(Fill.dst);
  const std::optional<Range> Known = findOverlap(Begin);
  if (!Fill.width || !Fill.height || Fill.dst % Fill.elementSize || !Known ||
      !Known->isMappedIn(On) ||
      (Fill.height - 1) * Fill.pitch + Fill.width * Fill.elementSize >
          size_t(Known->Begin + Known->Bytes - Begin))
    return CUDA_ERROR_INVALID_VALUE;
  Task = [=] {
    for (size_t Y = 0; Y < Fill.height; ++Y)
      for (size_t X = 0; X < Fill.width; ++X)
        std::memcpy(Begin + Y * Fill.pitch + X * Fill.elementSize, &Fill.value,
                    Fill.elementSize);
  };
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuMemcpyHtoDAsync, 3020, NeedsContext, CUdeviceptr To,
            const void *From, size_t Bytes, CUstream Handle) {
  return copyBox(makeRow(CU_MEMORYTYPE_DEVICE, toAddress(To),
                         CU_MEMORYTYPE_HOST, From, Bytes),
                 Handle);
}
DRIVER_CALL(cuMemcpyDtoHAsync, 3020, NeedsContext, void *To, CUdeviceptr From,
            size_t Bytes, CUstream Handle) {
  return copyBox(makeRow(CU_MEMORYTYPE_HOST, To, CU_MEMORYTYPE_DEVICE,
                         toAddress(From), Bytes),
                 Handle);
}
DRIVER_CALL(cuMemcpyDtoDAsync, 3020, NeedsContext, CUdeviceptr To,
            CUdeviceptr From, size_t Bytes, CUstream Handle) {
  return copyBox(makeRow(CU_MEMORYTYPE_DEVICE, toAddress(To),
                         CU_MEMORYTYPE_DEVICE, toAddress(From), Bytes),
                 Handle);
}
DRIVER_CALL(cuMemcpy3DAsync, 3020, NeedsContext, const CUDA_MEMCPY3D *Box,
            CUstream Handle) {
  return copyBox(*Box, Handle);
}

DRIVER_CALL(cuMemcpyPeerAsync, 4000, NeedsContext, CUdeviceptr To,
            CUcontext ToContext, CUdeviceptr From, CUcontext FromContext,
            size_t Bytes, CUstream Handle) {
  auto Box =
      makeRow<CUDA_MEMCPY3D_PEER>(CU_MEMORYTYPE_DEVICE, toAddress(To),
                                  CU_MEMORYTYPE_DEVICE, toAddress(From), Bytes);
  Box.srcContext = FromContext;
  Box.dstContext = ToContext;
  return copyBox(Box, Handle);
}
DRIVER_CALL(cuMemcpy3DPeerAsync, 4000, NeedsContext,
            const CUDA_MEMCPY3D_PEER *Box, CUstream Handle) {
  return copyBox(*Box, Handle);
}

DRIVER_CALL(cuMemsetD8Async, 3020, NeedsContext, CUdeviceptr To,
            unsigned char Value, size_t Count, CUstream Handle) {
  return fill(To, Value, Count, Handle);
}
DRIVER_CALL(cuMemsetD16Async, 3020, NeedsContext, CUdeviceptr To,
            unsigned short Value, size_t Count, CUstream Handle) {
  return fill(To, Value, Count, Handle);
}
DRIVER_CALL(cuMemsetD32Async, 3020, NeedsContext, CUdeviceptr To,
            unsigned Value, size_t Count, CUstream Handle) {
  return fill(To, Value, Count, Handle);
}

} // namespace fakecuda
