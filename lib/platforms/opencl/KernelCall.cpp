//===- KernelCall.cpp - A launch, in OpenCL's terms -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/opencl/KernelCall.h"
#include "Support/Errors.h"
#include "Support/Structs.h"
#include "llvm/ADT/DenseMapInfo.h"

#include <algorithm>
#include <cassert>

namespace streamexecutor::opencl {

/// The mutex is found by address, as a borrowed kernel may be wrapped many
/// times.
static std::mutex &getLaunchMutex(void *Kernel) {
  struct alignas(64) Stripe {
    std::mutex Mutex;
  };
  static Stripe Stripes[64];
  return Stripes[llvm::DenseMapInfo<void *>::getHashValue(Kernel) % 64].Mutex;
}

/// Checks the limits that SE_DeviceProperties cannot express.
static Error checkGrid(const Target &Where, const SE_Launch &Launch) {
  if (getVolume(Launch.Grid) > Where.MaxBlocksPerGrid)
    return invalidArgument(
        "a grid of {0} blocks exceeds the limit of {1} blocks in all",
        formatExtents(Launch.Grid), Where.MaxBlocksPerGrid);
  for (int I = 0; I < 3; ++I)
    if (const uint64_t Threads = uint64_t(Launch.Grid[I]) * Launch.Block[I];
        Threads > Where.MaxThreadsPerAxis)
      return invalidArgument(
          "a grid with {0} threads along one axis exceeds the limit of {1}",
          Threads, Where.MaxThreadsPerAxis);
  return Error::success();
}

Error KernelCall::prepare(const Target &Where, BufferTable &Buffers) {
  const SE_Arguments &Arguments = *Launch.Arguments;
  if (Error E = checkGrid(Where, Launch))
    return E;
  if (Error E = Buffers.viewArguments(Arguments, Views))
    return E;
  Lock = std::unique_lock(getLaunchMutex(Launch.Kernel));
  const BufferView *NextView = Views.begin();
  for (size_t I = 0; I < Arguments.Count; ++I) {
    const void *Address = Arguments.Types[I] == SE_ARGUMENT_GLOBAL_MEMORY
                              ? &NextView++->Object
                              : Arguments.Addresses[I];
    // A __local argument may not be empty.
    if (Error E =
            CL.clSetKernelArg(static_cast<cl_kernel>(Launch.Kernel), I,
                              std::max<size_t>(Arguments.Sizes[I], 1), Address))
      return addContext("argument " + Twine(I), std::move(E));
  }
  return Error::success();
}

Error KernelCall::enqueue(cl_command_queue Queue) const {
  assert(Lock.owns_lock() && "the arguments have not been set");
  size_t Global[3], Local[3];
  for (int I = 0; I < 3; ++I) {
    Local[I] = Launch.Block[I];
    Global[I] = Local[I] * Launch.Grid[I];
  }
  const cl_uint Dimensions = Global[2] > 1 ? 3 : Global[1] > 1 ? 2 : 1;
  return CL.clEnqueueNDRangeKernel(Queue, static_cast<cl_kernel>(Launch.Kernel),
                                   Dimensions, nullptr, Global, Local, 0,
                                   nullptr, nullptr);
}

} // namespace streamexecutor::opencl
