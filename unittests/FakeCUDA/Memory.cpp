//===- Memory.cpp - The fake driver's address space -----------------------===//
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

#include "FakeCUDA/Memory.h"

#include <cstdlib>
#include <cstring>

namespace fakecuda {

namespace {

struct RangeTable {
  static RangeTable &get() {
    static auto *Table = new RangeTable;
    return *Table;
  }

  std::mutex Mutex;
  /// All guarded by Mutex.
  std::map<const char *, const Range *> ByEnd;
  size_t DeviceBytes[DeviceCount] = {};
  unsigned long long LastId = 0;
};

/// Allocates, unless \p Address is the user's.
CUresult addRange(void *&Address, size_t Bytes, RangeKind Kind,
                  std::shared_ptr<const Pool> Source = nullptr) {
  if (!Bytes)
    return CUDA_ERROR_INVALID_VALUE;
  if (const CUresult Result = checkUnsafeCall())
    return Result;
  auto Made = std::make_shared<Range>();
  Made->Device = getCurrentContext()->Device;
  Made->Owner = reinterpret_cast<CUcontext>(getCurrentContext());
  Made->OwnerId = getCurrentContext()->Id;
  Made->Source = std::move(Source);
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
  Made->Id = ++Table.LastId;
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

/// Giving back memory that is not a pool's waits for the whole context.
CUresult waitAndRemoveRange(void *Address, RangeKind Kind) {
  if (Context *Current = getCurrentContext())
    Current->waitForWorkHoldingUpOthers();
  return removeRange(Address, Kind);
}

} // namespace

bool Range::isMappedIn(const Context &User) const {
  if (Source)
    return Source->IsMapped[User.Device];
  return Kind != RangeKind::Device || Device == User.Device ||
         User.hasPeer(OwnerId);
}

std::optional<Range> findOverlap(const void *Address, size_t Bytes) {
  RangeTable &Table = RangeTable::get();
  std::lock_guard Lock(Table.Mutex);
  const auto *Begin = static_cast<const char *>(Address);
  const auto Found = Table.ByEnd.upper_bound(Begin);
  if (Found == Table.ByEnd.end() ||
      reinterpret_cast<uintptr_t>(Found->second->Begin) >=
          reinterpret_cast<uintptr_t>(Begin) + Bytes)
    return std::nullopt;
  return *Found->second;
}

std::shared_ptr<char> allocateVariable(size_t Bytes) {
  void *Address = nullptr;
  if (addRange(Address, Bytes, RangeKind::Device))
    return nullptr;
  std::memset(Address, 0, Bytes);
  return {static_cast<char *>(Address),
          [](char *Begin) { removeRange(Begin, RangeKind::Device); }};
}

DRIVER_CALL(cuMemAlloc, 3020, NeedsContext, CUdeviceptr *Pointer,
            size_t Bytes) {
  void *Address = nullptr;
  const CUresult Result = addRange(Address, Bytes, RangeKind::Device);
  *Pointer = reinterpret_cast<CUdeviceptr>(Address);
  return Result;
}

DRIVER_CALL(cuMemAllocManaged, 6000, IsHeldUp, CUdeviceptr *Pointer,
            size_t Bytes, unsigned) {
  void *Address = nullptr;
  const CUresult Result = addRange(Address, Bytes, RangeKind::Managed);
  *Pointer = reinterpret_cast<CUdeviceptr>(Address);
  return Result;
}

DRIVER_CALL(cuMemFree, 3020, Releases, CUdeviceptr Pointer) {
  const std::optional<Range> Found = findOverlap(toAddress(Pointer));
  const bool IsManaged = Found && Found->Kind == RangeKind::Managed;
  return waitAndRemoveRange(toAddress(Pointer),
                            IsManaged ? RangeKind::Managed : RangeKind::Device);
}

DRIVER_CALL(cuMemGetInfo, 3020, NeedsContext, size_t *Free, size_t *Total) {
  RangeTable &Table = RangeTable::get();
  std::lock_guard Lock(Table.Mutex);
  *Total = TotalMemoryBytes;
  *Free = TotalMemoryBytes - Table.DeviceBytes[getCurrentContext()->Device];
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuMemPoolCreate, 11020, NeedsContext, CUmemoryPool *Result,
            const CUmemPoolProps *Properties) {
  if (!hasPools())
    return CUDA_ERROR_NOT_SUPPORTED;
  auto Made = std::make_shared<Pool>();
  Made->IsMapped[Properties->location.id] = true;
  return publish(Result, std::move(Made));
}
DRIVER_CALL(cuMemPoolDestroy, 11020, Releases, CUmemoryPool Handle) {
  return retire<Pool>(Handle);
}
DRIVER_CALL(cuMemPoolSetAttribute, 11020, NeedsContext, CUmemoryPool,
            CUmemPool_attribute, void *) {
  return CUDA_SUCCESS;
}
/// A pool keeps nothing, so what it has reserved is what is in use.
DRIVER_CALL(cuMemPoolGetAttribute, 11020, NeedsContext, CUmemoryPool Handle,
            CUmemPool_attribute Attribute, void *Value) {
  const auto Asked = find<Pool>(Handle);
  if (!Asked || (Attribute != CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT &&
                 Attribute != CU_MEMPOOL_ATTR_USED_MEM_CURRENT))
    return CUDA_ERROR_INVALID_VALUE;
  RangeTable &Table = RangeTable::get();
  std::lock_guard Lock(Table.Mutex);
  cuuint64_t Bytes = 0;
  for (const auto &[End, Each] : Table.ByEnd)
    Bytes += Each->Source == Asked ? Each->Bytes : 0;
  *static_cast<cuuint64_t *>(Value) = Bytes;
  return CUDA_SUCCESS;
}
DRIVER_CALL(cuMemPoolSetAccess, 11020, NeedsContext, CUmemoryPool Handle,
            const CUmemAccessDesc *List, size_t Count) {
  for (size_t I = 0; I < Count; ++I)
    find<Pool>(Handle)->IsMapped[List[I].location.id] =
        List[I].flags != CU_MEM_ACCESS_FLAGS_PROT_NONE;
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuMemAllocFromPoolAsync, 11020, NeedsContext, CUdeviceptr *Pointer,
            size_t Bytes, CUmemoryPool Handle, CUstream On) {
  const auto Source = find<Pool>(Handle);
  if (const auto S = findStream(On); S && S->isCapturing())
    S->submit([] {}, CU_GRAPH_NODE_TYPE_MEM_ALLOC);
  void *Address = nullptr;
  const CUresult Result =
      Source ? addRange(Address, Bytes, RangeKind::Device, Source)
             : CUDA_ERROR_INVALID_VALUE;
  *Pointer = reinterpret_cast<CUdeviceptr>(Address);
  return Result;
}
DRIVER_CALL(cuMemFreeAsync, 11020, Releases, CUdeviceptr Pointer, CUstream) {
  return removeRange(toAddress(Pointer), RangeKind::Device);
}

DRIVER_CALL(cuMemHostAlloc, 2020, IsHeldUp, void **Address, size_t Bytes,
            unsigned) {
  return addRange(*Address, Bytes, RangeKind::Pinned);
}
DRIVER_CALL(cuMemFreeHost, 2000, Releases, void *Address) {
  return waitAndRemoveRange(Address, RangeKind::Pinned);
}

DRIVER_CALL(cuMemHostRegister, 6050, IsHeldUp, void *Address, size_t Bytes,
            unsigned) {
  return Bytes && findOverlap(Address, Bytes)
             ? CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED
             : addRange(Address, Bytes, RangeKind::Registered);
}
DRIVER_CALL(cuMemHostUnregister, 4000, Releases, void *Address) {
  return waitAndRemoveRange(Address, RangeKind::Registered);
}

DRIVER_CALL(cuPointerGetAttributes, 7000, NeedsContext, unsigned Count,
            CUpointer_attribute *Questions, void **Answers,
            CUdeviceptr Pointer) {
  const std::optional<Range> Found = findOverlap(toAddress(Pointer));
  for (unsigned I = 0; I < Count && Found; ++I) {
    if (Questions[I] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
      *static_cast<unsigned *>(Answers[I]) =
          Found->Kind == RangeKind::Device || Found->Kind == RangeKind::Managed
              ? CU_MEMORYTYPE_DEVICE
              : CU_MEMORYTYPE_HOST;
    else if (Questions[I] == CU_POINTER_ATTRIBUTE_IS_MANAGED)
      *static_cast<unsigned *>(Answers[I]) = Found->Kind == RangeKind::Managed;
    else if (Questions[I] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
      *static_cast<CUdeviceptr *>(Answers[I]) =
          reinterpret_cast<CUdeviceptr>(Found->Begin);
    else if (Questions[I] == CU_POINTER_ATTRIBUTE_RANGE_SIZE)
      *static_cast<size_t *>(Answers[I]) = Found->Bytes;
    else if (Questions[I] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
      *static_cast<int *>(Answers[I]) = Found->Device;
    else if (Questions[I] == CU_POINTER_ATTRIBUTE_CONTEXT)
      *static_cast<CUcontext *>(Answers[I]) =
          Found->Source ? nullptr : Found->Owner;
    else if (Questions[I] == CU_POINTER_ATTRIBUTE_BUFFER_ID)
      *static_cast<unsigned long long *>(Answers[I]) = Found->Id;
  }
  return CUDA_SUCCESS;
}

} // namespace fakecuda
