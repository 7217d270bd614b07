//===- Program.h - Programs and their kernels -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_PROGRAM_H
#define STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_PROGRAM_H

#include "platforms/opencl/Compiler.h"
#include <deque>

namespace streamexecutor::opencl {

/// OpenCL C, a binary, or one borrowed kernel. A kernel's handle is its
/// cl_kernel.
class Program {
public:
  explicit Program(const Target &Where) : Where(Where) {}

  Error load(const SE_Image &Image, const SE_LoadOptions &Options,
             SE_ModuleInfo &Info);
  Error getKernel(const char *Name, SE_KernelInfo &Info);
  Error exportBinary(SE_Image &Image);
  cl_program get() const { return Built.get(); }

private:
  Error loadSource(llvm::StringRef Source, const SE_LoadOptions &Options);
  Error loadBinary(llvm::StringRef Image);
  Error borrow(const SE_Native &Native);

  const Target &Where;
  OwnedProgram Built;
  std::deque<OwnedKernel> Kernels;
  openclc::KernelList Declared;
  KernelTable Table;
  std::string Log, Exported;
};

} // namespace streamexecutor::opencl

#endif // STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_PROGRAM_H
