//===- HostMemory.h - Host memory that copies quickly -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_HOSTMEMORY_H
#define STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_HOSTMEMORY_H

#include "platforms/opencl/Loader.h"
#include "llvm/ADT/DenseMap.h"

#include <mutex>

namespace streamexecutor::opencl {

/// OpenCL pins host memory only as the mapping of a buffer. A device that is
/// the CPU gets ordinary memory: it gains nothing from pinning, and a mapping
/// would wait for one of its threads, which other streams may all be using.
class HostAllocator {
public:
  explicit HostAllocator(const Target &Where) : Where(Where) {}

  /// This must precede any allocation.
  Error open();
  Expected<void *> allocate(size_t Bytes);
  void free(void *Address);

private:
  struct Mapping {
    OwnedBuffer Buffer;
    void *Address = nullptr;
  };

  const Target &Where;
  /// Maps and unmaps, and does nothing else.
  OwnedQueue Commands;
  std::mutex Mutex;
  /// By the aligned address that was handed out. Guarded by Mutex.
  llvm::DenseMap<void *, Mapping> Mappings;
};

} // namespace streamexecutor::opencl

#endif // STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_HOSTMEMORY_H
