//===- Allocation.h - Memory from a platform or the user's allocator ------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_BASE_ALLOCATION_H
#define STREAMEXECUTOR_LIB_CORE_BASE_ALLOCATION_H

#include "Core/Base/DeviceImpl.h"
#include "streamexecutor-c/Memory.h"

namespace streamexecutor::detail {

/// Gives the memory back to where it came from. Its holder keeps the device
/// alive.
class Allocation {
public:
  Allocation() = default;

  /// Asks once. Device memory comes from the user's allocator, if there is one.
  static Expected<Allocation> make(DeviceImpl &Device, SE_ObjectKind Kind,
                                   size_t Bytes);

  /// \p Allocator is null for the platform's own.
  static void setAllocator(DeviceImpl &Device,
                           std::shared_ptr<const se_allocator> Allocator);

  void *get() const { return Memory.get(); }

private:
  struct Returner {
    std::shared_ptr<const se_allocator> To;
    size_t Bytes;
    void operator()(void *Address) const {
      To->deallocate(To->context, Address, Bytes);
    }
  };

  /// The allocator's memory, which outlives the platform's handle to it.
  std::unique_ptr<void, Returner> Lent;
  Handle Memory;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_BASE_ALLOCATION_H
