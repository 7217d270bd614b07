//===- KernelSpec.cpp - One kernel, in many forms -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "streamexecutor/KernelSpec.h"
#include "llvm/ADT/STLExtras.h"

using llvm::ArrayRef;
using llvm::StringRef;

namespace streamexecutor {

static std::pair<int, int>
getVersion(const CUDAPTXInMemorySpec::PTXSpec &Spec) {
  return {Spec.TheComputeCapability.Major, Spec.TheComputeCapability.Minor};
}

CUDAPTXInMemorySpec::CUDAPTXInMemorySpec(StringRef KernelName,
                                         ArrayRef<PTXSpec> SpecList)
    : KernelLoaderSpec(KernelName),
      NewestFirst(SpecList.begin(), SpecList.end()) {
  llvm::stable_sort(NewestFirst, [](const PTXSpec &A, const PTXSpec &B) {
    return getVersion(A) > getVersion(B);
  });
}

ArrayRef<CUDAPTXInMemorySpec::PTXSpec>
CUDAPTXInMemorySpec::getCandidates(int Major, int Minor) const {
  return ArrayRef<PTXSpec>(NewestFirst).drop_while([&](const PTXSpec &Spec) {
    return getVersion(Spec) > std::make_pair(Major, Minor);
  });
}

const char *CUDAPTXInMemorySpec::getCode(int Major, int Minor) const {
  ArrayRef<PTXSpec> Candidates = getCandidates(Major, Minor);
  return Candidates.empty() ? nullptr : Candidates.front().PTXCode;
}

MultiKernelLoaderSpec &MultiKernelLoaderSpec::noteForm(SE_ImageFormat Form,
                                                       StringRef KernelName) {
  if (!(Forms & ~Form))
    FirstName = KernelName.str();
  Forms |= Form;
  return *this;
}

MultiKernelLoaderSpec &MultiKernelLoaderSpec::addCUDAPTXInMemory(
    StringRef KernelName, ArrayRef<CUDAPTXInMemorySpec::PTXSpec> SpecList) {
  PTX = {KernelName, SpecList};
  return noteForm(SE_IMAGE_PTX, PTX.getKernelName());
}

MultiKernelLoaderSpec &MultiKernelLoaderSpec::addCUDAFatbinInMemory(
    StringRef KernelName, const void *Bytes, size_t ByteCount) {
  Fatbin = {KernelName, Bytes, ByteCount};
  return noteForm(SE_IMAGE_CUDA_BINARY, Fatbin.getKernelName());
}

MultiKernelLoaderSpec &
MultiKernelLoaderSpec::addOpenCLTextInMemory(StringRef KernelName,
                                             const char *Text) {
  OpenCL = {KernelName, Text};
  return noteForm(SE_IMAGE_OPENCL_C, OpenCL.getKernelName());
}

MultiKernelLoaderSpec &
MultiKernelLoaderSpec::addHostFunction(StringRef KernelName,
                                       HostFunctionTy Function) {
  HostFunction = {KernelName, std::move(Function)};
  return noteForm(SE_IMAGE_HOST_FUNCTION, HostFunction.getKernelName());
}

MultiKernelLoaderSpec &
MultiKernelLoaderSpec::addHostCallable(StringRef KernelName,
                                       detail::HostCallable Callable) {
  HostKernelName = KernelName.str();
  HostKernel = std::move(Callable);
  return noteForm(SE_IMAGE_HOST_KERNEL, HostKernelName);
}

} // namespace streamexecutor
