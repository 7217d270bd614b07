//===- KernelCall.h - A launch, in OpenCL's terms ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_KERNELCALL_H
#define STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_KERNELCALL_H

#include "platforms/opencl/Buffers.h"
#include "platforms/opencl/Loader.h"
#include "streamexecutor/PlatformTypes.h"
#include "llvm/ADT/SmallVector.h"

#include <mutex>

namespace streamexecutor::opencl {

/// A kernel with a launch's arguments set. The arguments are state of the
/// cl_kernel, so from prepare() until this is destroyed no other thread can
/// launch that kernel, and the caller must not wait for anything.
class KernelCall {
public:
  explicit KernelCall(const SE_Launch &Launch) : Launch(Launch) {}

  /// Fails if the device would refuse the launch.
  Error prepare(const Target &Where, BufferTable &Buffers);
  /// prepare() must have succeeded.
  Error enqueue(cl_command_queue Queue) const;

private:
  const SE_Launch &Launch;
  llvm::SmallVector<BufferView, 8> Views;
  std::unique_lock<std::mutex> Lock;
};

} // namespace streamexecutor::opencl

#endif // STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_KERNELCALL_H
