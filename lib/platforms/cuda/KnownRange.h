//===- KnownRange.h - What the driver knows of an address -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_KNOWNRANGE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_KNOWNRANGE_H

#include "platforms/cuda/Driver.h"

namespace streamexecutor::cuda {

/// The allocation or pinned range that an address lies in.
struct KnownRange {
  CUdeviceptr Begin = 0;
  /// Zero if the driver does not know the address.
  size_t Bytes = 0;
  /// The device's ordinal, or -1 for memory that any device may use.
  int Ordinal = -1;
  bool IsManaged = false;
  /// Null for a pool's memory, which belongs to the GPU and not to a context.
  CUcontext Context = nullptr;
  /// Tells this range from any that lay at its address before.
  unsigned long long Id = 0;

  /// How much lies from \p Address to the end.
  size_t getBytesFrom(const void *Address) const {
    return Begin + Bytes - toDevicePointer(Address);
  }
};

/// Needs a current context.
Expected<KnownRange> findRange(const void *Address);

/// Fails if \p Range, which \p Address lies in, is the memory of a device other
/// than \p Ordinal, or ends before \p Bytes.
Error checkClaim(const KnownRange &Range, const void *Address, size_t Bytes,
                 int Ordinal);

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_KNOWNRANGE_H
