//===- PinTable.h - The host ranges pinned for one device -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_PINTABLE_H
#define STREAMEXECUTOR_LIB_CORE_PINTABLE_H

#include "Core/Handle.h"

#include <map>
#include <mutex>

namespace streamexecutor::detail {

/// Lets registrations of one range, or of parts of it, share a single pinning.
class PinTable {
  struct Unpinner {
    PinTable *Table;
    void operator()(const char *Begin) const { Table->unpin(Begin); }
  };

public:
  /// A share in a pinned range.
  using Pin = std::unique_ptr<const char, Unpinner>;

  explicit PinTable(PlatformDevice &Backend) : Backend(Backend) {}

  Expected<Pin> pin(void *Address, size_t Bytes);

private:
  struct Range {
    const char *End;
    Handle Registration;
    size_t Shares;
  };

  void unpin(const char *Begin);

  PlatformDevice &Backend;
  std::mutex Mutex;
  /// Disjoint, by first byte. Guarded by Mutex.
  std::map<const char *, Range> Ranges;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_PINTABLE_H
