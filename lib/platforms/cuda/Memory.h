//===- Memory.h - Device memory and pinned memory ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// All of this needs the context current.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_MEMORY_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_MEMORY_H

#include "platforms/cuda/Context.h"

namespace streamexecutor::cuda {

/// Allocates from a pool of its own where the device has pools: cuMemFree waits
/// for every stream on the device, and freeing to a pool waits for none.
class DeviceHeap {
public:
  Error open(CUdevice Device, bool HasPools);
  Expected<void *> allocate(size_t Bytes);
  void free(void *Address);
  /// Lets kernels on \p Peer use the pool.
  Error share(CUdevice Peer);

private:
  Owned<CUmemoryPool, &DriverAPI::cuMemPoolDestroy> Pool;
  /// Has nothing on it but the pool's allocations and frees.
  OwnedStream Stream;
};

/// The allocation or pinned range that an address lies in.
struct KnownRange {
  CUdeviceptr Begin = 0;
  /// Zero if the driver does not know the address.
  size_t Bytes = 0;
  /// The device's ordinal, or -1 for memory that any device may use.
  int Ordinal = -1;

  /// How much lies from \p Address to the end.
  size_t getBytesFrom(const void *Address) const {
    return Begin + Bytes - toDevicePointer(Address);
  }
};
Expected<KnownRange> findRange(const void *Address);

/// Pins host memory. The result is null if someone else has pinned it all.
Expected<void *> pin(void *Address, size_t Bytes);
void unpin(void *Pinned);

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_MEMORY_H
