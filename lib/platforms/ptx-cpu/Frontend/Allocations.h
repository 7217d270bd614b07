//===- Allocations.h - The memory that kernels may touch --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The checked mode asks these. They are shared by all devices, since one may
/// be given another's memory.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_FRONTEND_ALLOCATIONS_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_FRONTEND_ALLOCATIONS_H

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>

namespace streamexecutor::ptxcpu {

/// Ranges may nest or repeat.
void addGlobalRange(const void *Begin, size_t Bytes);
/// Removes one range that starts at \p Begin: the shortest.
void removeGlobalRange(const void *Begin);
bool isGlobalRange(uint64_t Begin, uint64_t Bytes);
/// The size of the longest range that starts at \p Begin, or zero.
uint64_t measureGlobalRange(uint64_t Begin);

struct AllocationDeleter {
  void operator()(char *Memory) const;
};

/// Global memory that the platform itself owns.
struct Allocation : std::unique_ptr<char, AllocationDeleter> {
  uint64_t getAddress() const { return reinterpret_cast<uintptr_t>(get()); }
};

/// Null if there is too little. Pages that are never touched cost nothing.
Allocation allocateZeroed(uint64_t Bytes, uint64_t Alignment);

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_FRONTEND_ALLOCATIONS_H
