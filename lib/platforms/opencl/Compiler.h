//===- Compiler.h - The driver's compiler ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_COMPILER_H
#define STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_COMPILER_H

#include "OpenCLC/Signatures.h"
#include "platforms/opencl/Loader.h"

namespace streamexecutor::opencl {

using OwnedKernel = Owned<cl_kernel, &LoaderAPI::clReleaseKernel>;
using OwnedProgram = Owned<cl_program, &LoaderAPI::clReleaseProgram>;

/// Builds programs with one set of options.
class Compiler {
public:
  explicit Compiler(const Target &Where) : Where(Where) {}
  Compiler(const Compiler &) = delete;
  Compiler &operator=(const Compiler &) = delete;
  ~Compiler();

  Error setOptions(const SE_LoadOptions &Options);

  /// A failure holds the log.
  Expected<OwnedProgram> buildSource(llvm::StringRef Source) const;
  Expected<OwnedProgram> buildBinary(llvm::StringRef Binary) const;
  std::string getLog(cl_program Built) const;

  /// Describes the kernels of \p Built, which is \p Source, with the sizes of
  /// their types. That may take more builds.
  Expected<openclc::KernelList> describe(cl_program Built,
                                         llvm::StringRef Source) const;

  /// What the driver tells of each kernel.
  Expected<openclc::KernelList> describe(cl_program Built) const;
  Expected<openclc::Kernel> describe(cl_kernel Kernel) const;

private:
  Expected<openclc::KernelList> buildAndDescribe(llvm::StringRef Source) const;
  Error build(cl_program Program, const std::string &WithFlags) const;

  const Target &Where;
  std::string Flags;
  /// The descriptors of folders that Flags name.
  std::vector<int> OpenFolders;
};

} // namespace streamexecutor::opencl

#endif // STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_COMPILER_H
