//===- Allocations.h - Memory that the library allocated --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_INTEGRATIONS_MLIR_ALLOCATIONS_H
#define STREAMEXECUTOR_INTEGRATIONS_MLIR_ALLOCATIONS_H

#include "streamexecutor-c/Memory.h"

#include <optional>

namespace streamexecutor::mgpu {

struct Allocation {
  se_device *Device;
  void *Address;
  /// Its reference lasts until the program frees the memory.
  se_memory Memory;
};

/// Allocates device or managed memory, of at least one byte, which
/// mgpuMemFree() releases.
se_error *allocate(se_device *Device, SE_ObjectKind Kind, size_t Bytes,
                   Allocation &Out);

/// The allocation that has the byte at this address.
std::optional<Allocation> findAllocation(const void *Address);

} // namespace streamexecutor::mgpu

#endif // STREAMEXECUTOR_INTEGRATIONS_MLIR_ALLOCATIONS_H
