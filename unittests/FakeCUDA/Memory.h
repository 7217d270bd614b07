//===- Memory.h - The fake driver's address space ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_FAKECUDA_MEMORY_H
#define STREAMEXECUTOR_UNITTESTS_FAKECUDA_MEMORY_H

#include "FakeCUDA/Objects.h"

namespace fakecuda {

struct Pool : Object {
  /// Whether each device may use the memory.
  std::atomic<bool> IsMapped[DeviceCount] = {};
};

enum class RangeKind { Device, Managed, Pinned, Registered };

struct Range : Object {
  /// Whether kernels and memsets in \p User can use it.
  bool isMappedIn(const Context &User) const;

  char *Begin = nullptr;
  size_t Bytes = 0;
  RangeKind Kind = RangeKind::Device;
  /// No two ranges ever have the same.
  unsigned long long Id = 0;
  /// Where it was allocated or registered. The context may be gone.
  int Device = 0;
  CUcontext Owner = nullptr;
  unsigned long long OwnerId = 0;
  /// Null unless it came from a pool.
  std::shared_ptr<const Pool> Source;
};

inline char *toAddress(CUdeviceptr Pointer) {
  return reinterpret_cast<char *>(Pointer);
}

/// The first range that overlaps the bytes at \p Address.
std::optional<Range> findOverlap(const void *Address, size_t Bytes = 1);

/// Allocates device memory, which is freed with the result. Null on a failure.
std::shared_ptr<char> allocateVariable(size_t Bytes);

} // namespace fakecuda

#endif // STREAMEXECUTOR_UNITTESTS_FAKECUDA_MEMORY_H
