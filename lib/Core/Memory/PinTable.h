//===- PinTable.h - The host ranges pinned for one device -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_MEMORY_PINTABLE_H
#define STREAMEXECUTOR_LIB_CORE_MEMORY_PINTABLE_H

#include "Core/Base/DeviceImpl.h"

#include <condition_variable>
#include <map>

namespace streamexecutor::detail {

/// Lets registrations of one range, or of parts of it, share a single pinning.
class PinTable final : public DevicePart {
  struct Unpinner {
    PinTable *Table;
    void operator()(const char *Begin) const { Table->unpin(Begin); }
  };

public:
  /// A share in a pinned range. Its holder also keeps the device alive.
  using Pin = std::unique_ptr<const char, Unpinner>;

  explicit PinTable(DeviceImpl &Device) : Device(Device) {}

  Expected<Pin> pin(void *Address, size_t Bytes);

private:
  struct Range {
    const char *End;
    Handle Registration;
    /// Zero while a thread is having the platform pin or unpin the range.
    size_t Shares;
  };

  void unpin(const char *Begin);
  void remove(const char *Begin);

  DeviceImpl &Device;
  LeafMutex Mutex;
  /// Tells that a range with no shares has got one, or is gone.
  std::condition_variable_any Changed;
  /// Disjoint, by first byte. Guarded by Mutex.
  std::map<const char *, Range> Ranges;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_MEMORY_PINTABLE_H
