//===- DeviceAllocator.h - The program's own device memory ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_DEVICEALLOCATOR_H
#define STREAMEXECUTOR_DEVICEALLOCATOR_H

#include "streamexecutor-c/Memory.h"
#include "streamexecutor/detail/Counted.h"
#include <memory>

namespace streamexecutor {

/// A source of device memory, such as a framework's pool. Any thread may call
/// it, and it must not throw, call the runtime, or hand out memory that came
/// from it.
class DeviceAllocator {
public:
  virtual ~DeviceAllocator() = default;

  /// Gives memory, aligned to 256 bytes, that no queued work uses and that any
  /// stream may use at once. Null says that there is too little.
  virtual void *allocate(size_t Bytes) = 0;

  /// Is called once no queued work uses the memory.
  virtual void deallocate(void *Address, size_t Bytes) = 0;
};

namespace detail {
inline se_error *setAllocator(se_device *Dev,
                              std::shared_ptr<DeviceAllocator> Allocator) {
  using Shared = decltype(Allocator);
  if (!Allocator)
    return se_device_set_allocator(Dev, nullptr);
  const se_allocator Functions = {
      sizeof(Functions),
      [](void *Self, size_t Bytes) {
        return (*static_cast<Shared *>(Self))->allocate(Bytes);
      },
      [](void *Self, void *Address, size_t Bytes) {
        (*static_cast<Shared *>(Self))->deallocate(Address, Bytes);
      },
      deleteContext<Shared>, new Shared(std::move(Allocator))};
  return se_device_set_allocator(Dev, &Functions);
}
} // namespace detail

} // namespace streamexecutor

#endif // STREAMEXECUTOR_DEVICEALLOCATOR_H
