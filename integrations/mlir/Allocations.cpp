//===- Allocations.cpp - Memory that the library allocated ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Allocations.h"
#include "Errors.h"
#include "Streams.h"
#include "Wrappers.h"
#include "streamexecutor-c/Device.h"

#include <map>
#include <mutex>

namespace streamexecutor::mgpu {
namespace {

struct AllocationTable {
  /// Never destroyed, since a program's destructors may free.
  static AllocationTable &get() {
    static auto *Table = new AllocationTable;
    return *Table;
  }

  std::mutex Mutex;
  /// Guarded by Mutex. The highest address comes first.
  std::map<const void *, Allocation, std::greater<>> ByAddress;
};

} // namespace

se_error *allocate(se_device *Device, SE_ObjectKind Kind, size_t Bytes,
                   Allocation &Out) {
  Out = {Device, nullptr, {}};
  SE_TRY(se_memory_allocate(Device, Kind, Bytes, 1, &Out.Memory));
  if (se_error *Failure = se_memory_get_address(&Out.Memory, &Out.Address)) {
    se_memory_release(&Out.Memory);
    return Failure;
  }
  AllocationTable &Table = AllocationTable::get();
  std::lock_guard Lock(Table.Mutex);
  Table.ByAddress.emplace(Out.Address, Out);
  return nullptr;
}

std::optional<Allocation> findAllocation(const void *Address) {
  AllocationTable &Table = AllocationTable::get();
  std::lock_guard Lock(Table.Mutex);
  const auto Found = Table.ByAddress.lower_bound(Address);
  if (Found == Table.ByAddress.end() ||
      reinterpret_cast<uintptr_t>(Address) -
              reinterpret_cast<uintptr_t>(Found->first) >=
          Found->second.Memory.view.Bytes)
    return std::nullopt;
  return Found->second;
}

static se_error *deallocate(const void *Address) {
  AllocationTable &Table = AllocationTable::get();
  std::unique_lock Lock(Table.Mutex);
  auto Node = Table.ByAddress.extract(Address);
  Lock.unlock();
  if (!Node)
    return makeError(SE_ERROR_INVALID_ARGUMENT,
                     "%p is not what mgpuMemAlloc gave, or has been freed",
                     Address);
  // Kernels also reach memory through tensor maps and memrefs of memrefs, which
  // the runtime does not see. Programs count on the driver's wait here.
  se_error *Result = se_device_wait(Node.mapped().Device);
  se_memory_release(&Node.mapped().Memory);
  return Result;
}

} // namespace streamexecutor::mgpu

using namespace streamexecutor::mgpu;

void *mgpuMemAlloc(uint64_t Bytes, void *StreamHandle, bool IsHostShared) {
  Allocation Made = {};
  run(__func__, [&]() -> se_error * {
    Stream *On = nullptr;
    SE_TRY(Stream::find(StreamHandle, On));
    if (!Bytes)
      return nullptr;
    return allocate(On->getDevice(),
                    IsHostShared ? SE_OBJECT_MANAGED_MEMORY
                                 : SE_OBJECT_DEVICE_MEMORY,
                    Bytes, Made);
  });
  return Made.Address;
}

void mgpuMemFree(void *Address, void * /*Stream*/) {
  if (Address)
    run(__func__, [&] { return deallocate(Address); });
}
