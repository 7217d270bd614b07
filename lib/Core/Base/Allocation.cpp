//===- Allocation.cpp - Memory from a platform or an allocator ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Base/Allocation.h"
#include "Support/Errors.h"

namespace streamexecutor::detail {
namespace {
struct AllocatorChoice final : DevicePart {
  explicit AllocatorChoice(DeviceImpl &) {}

  std::shared_ptr<const se_allocator> get() {
    std::lock_guard Lock(Mutex);
    return Allocator;
  }

  LeafMutex Mutex;
  /// Guarded by Mutex.
  std::shared_ptr<const se_allocator> Allocator;
};
} // namespace

void Allocation::setAllocator(DeviceImpl &Device,
                              std::shared_ptr<const se_allocator> Allocator) {
  auto &Choice = Device.get<AllocatorChoice>();
  std::lock_guard Lock(Choice.Mutex);
  Choice.Allocator.swap(Allocator);
}

Expected<Allocation> Allocation::make(DeviceImpl &Device, SE_ObjectKind Kind,
                                      size_t Bytes) {
  PlatformDevice &Backend = Device.getBackend();
  const auto Allocator = Kind == SE_OBJECT_DEVICE_MEMORY
                             ? Device.get<AllocatorChoice>().get()
                             : nullptr;
  Allocation Made;
  if (!Allocator) {
    if (Error E = Handle::adopt(Backend, Kind, Backend.allocate(Kind, Bytes))
                      .moveInto(Made.Memory))
      return E;
    return Made;
  }

  void *Address = Allocator->allocate(Allocator->context, Bytes);
  if (!Address)
    return make_error(ErrorKind::OutOfMemory, "the allocator has too little");
  Made.Lent = {Address, {Allocator, Bytes}};
  if (reinterpret_cast<uintptr_t>(Address) % 256)
    return invalidArgument(
        "the allocator gave {0}, which is not aligned to 256 bytes", Address);
  // The platform checks that the memory is this device's.
  const SE_Native Native = {
      sizeof(SE_Native), SE_OBJECT_BORROWED_MEMORY, 0, Address, Bytes, nullptr};
  if (Error E = Handle::adopt(Backend, Native.Kind, Backend.borrow(Native))
                    .moveInto(Made.Memory))
    return addContext("the allocator's memory", std::move(E));
  return Made;
}

} // namespace streamexecutor::detail
