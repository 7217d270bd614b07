//===- Memory.cpp - Device memory and pinned memory -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Memory.h"

#include <map>
#include <mutex>

namespace streamexecutor::cuda {

Error DeviceHeap::open(CUdevice Device, bool HasPools) {
  if (!HasPools)
    return Error::success();
  CUmemPoolProps Properties = {};
  Properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  Properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, Device};
  if (Error E = Pool.create(Driver.cuMemPoolCreate, &Properties))
    return E;
  // Keep enough that small buffers come and go without mapping any memory.
  cuuint64_t KeptBytes = 64 << 20;
  if (Error E = Driver.cuMemPoolSetAttribute(
          Pool.get(), CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &KeptBytes))
    return E;
  return Stream.create(Driver.cuStreamCreate, CU_STREAM_NON_BLOCKING);
}

Expected<void *> DeviceHeap::allocate(size_t Bytes) {
  CUdeviceptr Address = 0;
  if (Error E = Pool ? Driver.cuMemAllocFromPoolAsync(&Address, Bytes,
                                                      Pool.get(), Stream.get())
                     : Driver.cuMemAlloc(&Address, Bytes))
    return E;
  if (Error E =
          Pool ? Driver.cuStreamSynchronize(Stream.get()) : Error::success()) {
    free(toHandle(Address));
    return E;
  }
  return toHandle(Address);
}

void DeviceHeap::free(void *Address) {
  if (!Pool) {
    Driver.cuMemFree.Raw(toDevicePointer(Address));
    return;
  }
  // The wait is what gives the memory back to other users of the device.
  Driver.cuMemFreeAsync.Raw(toDevicePointer(Address), Stream.get());
  Driver.cuStreamSynchronize.Raw(Stream.get());
}

Error DeviceHeap::share(CUdevice Peer) {
  const CUmemAccessDesc Access = {{CU_MEM_LOCATION_TYPE_DEVICE, Peer},
                                  CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  return Pool ? Driver.cuMemPoolSetAccess(Pool.get(), &Access, 1)
              : Error::success();
}

Expected<KnownRange> findRange(const void *Address) {
  KnownRange Range;
  unsigned Type = 0, IsManaged = 0;
  CUpointer_attribute Questions[] = {
      CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
      CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
      CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  void *Answers[] = {&Type, &IsManaged, &Range.Begin, &Range.Bytes,
                     &Range.Ordinal};
  if (Error E = Driver.cuPointerGetAttributes(
          std::size(Questions), Questions, Answers, toDevicePointer(Address)))
    return E;
  if (!Type)
    return KnownRange();
  if (Type != CU_MEMORYTYPE_DEVICE || IsManaged)
    Range.Ordinal = -1;
  return Range;
}

namespace {
/// A pin holds for every context, so devices share those that any of them made.
struct SharedPins {
  struct Entry {
    const char *End;
    size_t Shares;
  };

  /// Never destroyed, since a static object may unpin at exit.
  static SharedPins &get() {
    static auto *Pins = new SharedPins;
    return *Pins;
  }

  std::mutex Mutex;
  /// By first byte. Guarded by Mutex.
  std::map<char *, Entry> Ranges;
};
} // namespace

static Expected<void *> pinAfresh(void *Address, size_t Bytes) {
  Expected<KnownRange> Known = findRange(Address);
  if (!Known)
    return Known.takeError();
  if (Known->Ordinal >= 0)
    return invalidArgument("{0} is an address in device memory", Address);
  if (Known->Bytes && Bytes <= Known->getBytesFrom(Address))
    return nullptr;

  constexpr unsigned Flags = CU_MEMHOSTREGISTER_PORTABLE;
  CUresult Result = Known->Bytes
                        ? CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED
                        : Driver.cuMemHostRegister.Raw(Address, Bytes, Flags);
  // A constant, or a file that is mapped for reading, is pinned only as such.
  if (Result == CUDA_ERROR_INVALID_VALUE &&
      Driver.cuMemHostRegister.Raw(
          Address, Bytes, Flags | CU_MEMHOSTREGISTER_READ_ONLY) == CUDA_SUCCESS)
    Result = CUDA_SUCCESS;
  if (Result == CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED)
    return invalidArgument("the {0} bytes at {1} overlap the edge of memory "
                           "that is already pinned",
                           Bytes, Address);
  if (Error E = check(Result, Driver.cuMemHostRegister.Name))
    return E;
  return Address;
}

Expected<void *> pin(void *Address, size_t Bytes) {
  auto *Begin = static_cast<char *>(Address);
  SharedPins &Pins = SharedPins::get();
  std::lock_guard Lock(Pins.Mutex);
  if (auto Next = Pins.Ranges.upper_bound(Begin); Next != Pins.Ranges.begin())
    if (auto &[First, Around] = *std::prev(Next); Begin + Bytes <= Around.End) {
      ++Around.Shares;
      return First;
    }
  Expected<void *> Pinned = pinAfresh(Address, Bytes);
  if (Pinned && *Pinned)
    Pins.Ranges[Begin] = {Begin + Bytes, 1};
  return Pinned;
}

void unpin(void *Pinned) {
  SharedPins &Pins = SharedPins::get();
  std::lock_guard Lock(Pins.Mutex);
  const auto Found = Pins.Ranges.find(static_cast<char *>(Pinned));
  if (--Found->second.Shares)
    return;
  Pins.Ranges.erase(Found);
  Driver.cuMemHostUnregister.Raw(Pinned);
}

} // namespace streamexecutor::cuda
