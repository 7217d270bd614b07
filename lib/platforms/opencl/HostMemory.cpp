//===- HostMemory.cpp - Host memory that copies quickly -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/opencl/HostMemory.h"
#include "llvm/Support/Alignment.h"
#include "llvm/Support/MathExtras.h"

#include <cassert>
#include <cstdlib>

namespace streamexecutor::opencl {

Error HostAllocator::open() {
  if (Where.IsCPU)
    return Error::success();
  return Commands.create(CL.clCreateCommandQueue, Where.Context, Where.Device,
                         cl_command_queue_properties(0));
}

Expected<void *> HostAllocator::allocate(size_t Bytes) {
  constexpr size_t Alignment = 256;
  if (Where.IsCPU) {
    void *Memory = nullptr;
    if (posix_memalign(&Memory, Alignment, Bytes) != 0)
      return make_error(ErrorKind::OutOfMemory, "the system has too little");
    return Memory;
  }

  Bytes = llvm::SaturatingAdd(Bytes, Alignment);
  Mapping Pinned;
  if (Error E = Pinned.Buffer.create(CL.clCreateBuffer, Where.Context,
                                     CL_MEM_ALLOC_HOST_PTR, Bytes, nullptr))
    return E;
  cl_int Status = CL_SUCCESS;
  Pinned.Address = CL.clEnqueueMapBuffer.Raw(
      Commands.get(), Pinned.Buffer.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
      0, Bytes, 0, nullptr, nullptr, &Status);
  if (Error E = check(Status, CL.clEnqueueMapBuffer.Name))
    return E;
  void *Aligned =
      static_cast<char *>(Pinned.Address) +
      llvm::offsetToAlignedAddr(Pinned.Address, llvm::Align(Alignment));
  std::lock_guard Lock(Mutex);
  Mappings[Aligned] = std::move(Pinned);
  return Aligned;
}

void HostAllocator::free(void *Address) {
  if (Where.IsCPU)
    return std::free(Address);

  Mapping Pinned;
  {
    std::lock_guard Lock(Mutex);
    const auto Found = Mappings.find(Address);
    assert(Found != Mappings.end() && "not this device's host memory");
    Pinned = std::move(Found->second);
    Mappings.erase(Found);
  }
  // The wait makes the memory available to the allocation that comes next.
  CL.clEnqueueUnmapMemObject.Raw(Commands.get(), Pinned.Buffer.get(),
                                 Pinned.Address, 0, nullptr, nullptr);
  CL.clFinish.Raw(Commands.get());
}

} // namespace streamexecutor::opencl
