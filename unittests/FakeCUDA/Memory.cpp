//===- Memory.cpp - The fake driver's memory and copies -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Device memory is the heap's, and is freed at once, so that a sanitizer sees
/// any use of it that comes too late.
///
//===----------------------------------------------------------------------===//

#include "FakeCUDA/Objects.h"

#include <cstring>

namespace fakecuda {

namespace {

enum class RangeKind { Device, Pinned, Registered };

struct Range : Object {
  char *Begin;
  size_t Bytes;
  RangeKind Kind;
  int Device;
};

struct Pool : Object {};

struct RangeTable {
  static RangeTable &get() {
    static auto *Table = new RangeTable;
    return *Table;
  }

  std::mutex Mutex;
  /// Both guarded by Mutex.
  std::map<const char *, const Range *> ByEnd;
  size_t DeviceBytes[2] = {};
};

char *toAddress(CUdeviceptr Pointer) {
  return reinterpret_cast<char *>(Pointer);
}

/// The first range that overlaps the bytes at \p Address.
std::optional<Range> findOverlap(const void *Address, size_t Bytes = 1) {
  RangeTable &Table = RangeTable::get();
  std::lock_guard Lock(Table.Mutex);
  const auto *Begin = static_cast<const char *>(Address);
  const auto Found = Table.ByEnd.upper_bound(Begin);
  if (Found == Table.ByEnd.end() || Found->second->Begin >= Begin + Bytes)
    return std::nullopt;
  return *Found->second;
}

/// Allocates, unless \p Address is the user's.
CUresult addRange(void *&Address, size_t Bytes, RangeKind Kind) {
  if (!Bytes)
    return CUDA_ERROR_INVALID_VALUE;
  if (const CUresult Result = checkUnsafeCall())
    return Result;
  auto Made = std::make_shared<Range>();
  Made->Device = getCurrentContext()->Device;
  RangeTable &Table = RangeTable::get();
  std::lock_guard Lock(Table.Mutex);
  size_t &Used = Table.DeviceBytes[Made->Device];
  if (Kind != RangeKind::Registered &&
      (Bytes > TotalMemoryBytes - (Kind == RangeKind::Device ? Used : 0) ||
       posix_memalign(&Address, 256, Bytes)))
    return CUDA_ERROR_OUT_OF_MEMORY;
  Used += Kind == RangeKind::Device ? Bytes : 0;
  Made->Begin = static_cast<char *>(Address);
  Made->Bytes = Bytes;
  Made->Kind = Kind;
  return publish(&Table.ByEnd[Made->Begin + Bytes], Made);
}

CUresult removeRange(void *Address, RangeKind Kind) {
  const std::optional<Range> Found = findOverlap(Address);
  if (!Found || Found->Begin != Address || Found->Kind != Kind) {
    reportViolation("memory was freed or unpinned that is not live");
    return CUDA_ERROR_INVALID_VALUE;
  }
  RangeTable &Table = RangeTable::get();
  std::lock_guard Lock(Table.Mutex);
  retire<Range>(Table.ByEnd.extract(Found->Begin + Found->Bytes).mapped());
  Table.DeviceBytes[Found->Device] -=
      Kind == RangeKind::Device ? Found->Bytes : 0;
  if (Kind != RangeKind::Registered)
    std::free(Address);
  return checkUnsafeCall();
}

/// What starts in a range must end in it, and only the host's side may be in
/// none.
bool isAccessible(const char *Address, size_t Bytes, bool IsOnDevice) {
  const std::optional<Range> Found = findOverlap(Address);
  return Found ? Bytes <= size_t(Found->Begin + Found->Bytes - Address)
               : !IsOnDevice;
}

CUresult copyBox(const CUDA_MEMCPY3D &Box, CUstream Handle) {
  Work Task;
  const CUresult Result = makeCopy(Box, Task);
  return Result ? Result : findStream(Handle)->submit(std::move(Task));
}

CUresult copyBytes(CUmemorytype ToType, void *To, CUmemorytype FromType,
                   const void *From, size_t Bytes, CUstream Handle) {
  CUDA_MEMCPY3D Box = {};
  Box.srcMemoryType = FromType;
  Box.dstMemoryType = ToType;
  Box.srcDevice = reinterpret_cast<CUdeviceptr>(Box.srcHost = From);
  Box.dstDevice = reinterpret_cast<CUdeviceptr>(Box.dstHost = To);
  Box.WidthInBytes = Bytes;
  Box.Height = Box.Depth = 1;
  return copyBox(Box, Handle);
}

template <typename T>
CUresult fill(CUdeviceptr To, T Value, size_t Count, CUstream Handle) {
  Work Task;
  const CUresult Result = makeFill({To, 0, Value, sizeof(T), Count, 1}, Task);
  return Result ? Result : findStream(Handle)->submit(std::move(Task));
}

} // namespace

CUresult makeCopy(const CUDA_MEMCPY3D &Box, Work &Task) {
  const bool IsFromDevice = Box.srcMemoryType == CU_MEMORYTYPE_DEVICE,
             IsToDevice = Box.dstMemoryType == CU_MEMORYTYPE_DEVICE;
  const auto *From = IsFromDevice ? toAddress(Box.srcDevice)
                                  : static_cast<const char *>(Box.srcHost);
  auto *To =
      IsToDevice ? toAddress(Box.dstDevice) : static_cast<char *>(Box.dstHost);
  auto GetSpan = [&](size_t Pitch, size_t Rows) {
    return ((Box.Depth - 1) * Rows + Box.Height - 1) * Pitch + Box.WidthInBytes;
  };
  if (!isAccessible(From, GetSpan(Box.srcPitch, Box.srcHeight), IsFromDevice) ||
      !isAccessible(To, GetSpan(Box.dstPitch, Box.dstHeight), IsToDevice))
    return CUDA_ERROR_INVALID_VALUE;
  Task = [=] {
    for (size_t Z = 0; Z < Box.Depth; ++Z)
      for (size_t Y = 0; Y < Box.Height; ++Y)
        std::memcpy(To + (Z * Box.dstHeight + Y) * Box.dstPitch,
                    From + (Z * Box.srcHeight + Y) * Box.srcPitch,
                    Box.WidthInBytes);
  };
  return CUDA_SUCCESS;
}

std::shared_ptr<char> allocateVariable(size_t Bytes) {
  void *Address = nullptr;
  if (addRange(Address, Bytes, RangeKind::Device))
    return nullptr;
  return {static_cast<char *>(Address),
          [](char *Begin) { removeRange(Begin, RangeKind::Device); }};
}

CUresult makeFill(const CUDA_MEMSET_NODE_PARAMS &Fill, Work &Task) {
  if (Fill.dst % Fill.elementSize ||
      !isAccessible(toAddress(Fill.dst), Fill.width * Fill.elementSize, true))
    return CUDA_ERROR_INVALID_VALUE;
  Task = [=] {
    for (size_t I = 0; I < Fill.width; ++I)
      std::memcpy(toAddress(Fill.dst) + I * Fill.elementSize, &Fill.value,
                  Fill.elementSize);
  };
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuMemAlloc, 3020, NeedsContext, CUdeviceptr *Pointer,
            size_t Bytes) {
  void *Address = nullptr;
  const CUresult Result = addRange(Address, Bytes, RangeKind::Device);
  *Pointer = reinterpret_cast<CUdeviceptr>(Address);
  return Result;
}

DRIVER_CALL(cuMemFree, 3020, Releases, CUdeviceptr Pointer) {
  return removeRange(toAddress(Pointer), RangeKind::Device);
}

DRIVER_CALL(cuMemPoolCreate, 11020, NeedsContext, CUmemoryPool *Result,
            const CUmemPoolProps *) {
  return isOld() ? CUDA_ERROR_NOT_SUPPORTED
                 : publish(Result, std::make_shared<Pool>());
}
DRIVER_CALL(cuMemPoolDestroy, 11020, Releases, CUmemoryPool Handle) {
  return retire<Pool>(Handle);
}
DRIVER_CALL(cuMemPoolSetAttribute, 11020, NeedsContext, CUmemoryPool,
            CUmemPool_attribute, void *) {
  return CUDA_SUCCESS;
}
DRIVER_CALL(cuMemPoolSetAccess, 11020, NeedsContext, CUmemoryPool,
            const CUmemAccessDesc *, size_t) {
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuMemAllocFromPoolAsync, 11020, NeedsContext, CUdeviceptr *Pointer,
            size_t Bytes, CUmemoryPool Handle, CUstream) {
  return find<Pool>(Handle) ? cuMemAllocBody(Pointer, Bytes)
                            : CUDA_ERROR_INVALID_VALUE;
}
DRIVER_CALL(cuMemFreeAsync, 11020, Releases, CUdeviceptr Pointer, CUstream) {
  return cuMemFreeBody(Pointer);
}

DRIVER_CALL(cuMemHostAlloc, 2020, NeedsContext, void **Address, size_t Bytes,
            unsigned) {
  return addRange(*Address, Bytes, RangeKind::Pinned);
}
DRIVER_CALL(cuMemFreeHost, 2000, Releases, void *Address) {
  return removeRange(Address, RangeKind::Pinned);
}

DRIVER_CALL(cuMemHostRegister, 6050, NeedsContext, void *Address, size_t Bytes,
            unsigned) {
  return Bytes && findOverlap(Address, Bytes)
             ? CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED
             : addRange(Address, Bytes, RangeKind::Registered);
}
DRIVER_CALL(cuMemHostUnregister, 4000, Releases, void *Address) {
  return removeRange(Address, RangeKind::Registered);
}

DRIVER_CALL(cuPointerGetAttributes, 7000, NeedsContext, unsigned Count,
            CUpointer_attribute *Questions, void **Answers,
            CUdeviceptr Pointer) {
  const std::optional<Range> Found = findOverlap(toAddress(Pointer));
  for (unsigned I = 0; I < Count && Found; ++I) {
    if (Questions[I] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
      *static_cast<unsigned *>(Answers[I]) = Found->Kind == RangeKind::Device
                                                 ? CU_MEMORYTYPE_DEVICE
                                                 : CU_MEMORYTYPE_HOST;
    else if (Questions[I] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
      *static_cast<CUdeviceptr *>(Answers[I]) =
          reinterpret_cast<CUdeviceptr>(Found->Begin);
    else if (Questions[I] == CU_POINTER_ATTRIBUTE_RANGE_SIZE)
      *static_cast<size_t *>(Answers[I]) = Found->Bytes;
    else if (Questions[I] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
      *static_cast<int *>(Answers[I]) = Found->Device;
  }
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuMemcpyHtoDAsync, 3020, NeedsContext, CUdeviceptr To,
            const void *From, size_t Bytes, CUstream Handle) {
  return copyBytes(CU_MEMORYTYPE_DEVICE, toAddress(To), CU_MEMORYTYPE_HOST,
                   From, Bytes, Handle);
}
DRIVER_CALL(cuMemcpyDtoHAsync, 3020, NeedsContext, void *To, CUdeviceptr From,
            size_t Bytes, CUstream Handle) {
  return copyBytes(CU_MEMORYTYPE_HOST, To, CU_MEMORYTYPE_DEVICE,
                   toAddress(From), Bytes, Handle);
}
DRIVER_CALL(cuMemcpyDtoDAsync, 3020, NeedsContext, CUdeviceptr To,
            CUdeviceptr From, size_t Bytes, CUstream Handle) {
  return copyBytes(CU_MEMORYTYPE_DEVICE, toAddress(To), CU_MEMORYTYPE_DEVICE,
                   toAddress(From), Bytes, Handle);
}
DRIVER_CALL(cuMemcpy3DAsync, 3020, NeedsContext, const CUDA_MEMCPY3D *Box,
            CUstream Handle) {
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
