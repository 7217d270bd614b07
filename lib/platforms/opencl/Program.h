//===- Program.h - Programs and their kernels -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_PROGRAM_H
#define STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_PROGRAM_H

#include "OpenCLC/Signatures.h"
#include "Support/KernelTable.h"
#include "platforms/opencl/Loader.h"
#include <deque>

namespace streamexecutor::opencl {

using OwnedKernel = Owned<cl_kernel, &LoaderAPI::clReleaseKernel>;

/// OpenCL C, a binary, or one borrowed kernel. A kernel's handle is its
/// cl_kernel.
class Program {
public:
  explicit Program(const Target &Where) : Where(Where) {}

  Error load(const SE_Image &Image, SE_ModuleInfo &Info);
  Error getKernel(const char *Name, SE_KernelInfo &Info);
  Error exportBinary(SE_Image &Image);
  cl_program get() const { return Built.get(); }

private:
  Error createFromBinary(llvm::StringRef Image);
  Error build(const SE_Image &Image, std::string &Names);
  Error borrow(const SE_Native &Native, std::string &Name);
  Error readSignature(cl_kernel Kernel, const char *Name, SE_KernelInfo &Info);

  const Target &Where;
  Owned<cl_program, &LoaderAPI::clReleaseProgram> Built;
  std::deque<OwnedKernel> Kernels;
  KernelTable Table;
  /// The source's kernels, for what the driver does not tell of them.
  std::vector<openclc::Kernel> Declared;
  std::string Exported;
};

} // namespace streamexecutor::opencl

#endif // STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_PROGRAM_H
