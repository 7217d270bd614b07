//===- Heap.h - Device memory and pinned memory -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// All of this needs the context current.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_HEAP_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_HEAP_H

#include "platforms/cuda/Driver.h"
#include <memory>

namespace streamexecutor::cuda {

/// A source of memory whose free() does not wait for the device. cuMemFree and
/// cuMemFreeHost wait for every stream in the context, and meanwhile hold up
/// the launches of all threads.
///
/// A heap is a pool of the driver's, or else keeps freed blocks for reuse. An
/// allocation gives those back, and so waits, only if it would otherwise fail,
/// or if they add up to more than was ever in use.
class Heap {
public:
  /// The memory of \p Device.
  static Expected<std::unique_ptr<Heap>> openOnDevice(CUdevice Device,
                                                      bool HasPools);
  /// Pinned memory. It is never a pool, since programs may ask
  /// cuMemHostGetDevicePointer about it, which refuses a pool's.
  static std::unique_ptr<Heap> openOnHost();
  /// Managed memory, which every stream may use.
  static std::unique_ptr<Heap> openManaged();
  virtual ~Heap() = default;

  virtual Expected<void *> allocate(size_t Bytes) = 0;
  /// No queued work may use the memory.
  virtual void free(void *Address) = 0;
  /// How much the heap holds that is not in use.
  virtual Expected<uint64_t> getUnusedBytes() const = 0;
  /// Whether more freed memory is kept than should be for long.
  virtual bool hasSurplus() const { return false; }
  /// Gives back a surplus, if there is one, which waits for every stream.
  virtual void trim() {}
  /// Does whatever it takes, besides cuCtxEnablePeerAccess, to let \p Peer use
  /// the memory.
  virtual Error share(CUdevice Peer) = 0;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_HEAP_H
