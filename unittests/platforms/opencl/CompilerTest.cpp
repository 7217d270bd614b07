//===- CompilerTest.cpp - What a driver does not tell at once -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/opencl/Compiler.h"
#include "platforms/opencl/Fixture.h"
#include "llvm/ADT/StringExtras.h"

namespace streamexecutor::conformance {
namespace {

using OpenCLCompiler = OpenCLTest;
using opencl::CL;

/// Whether a built program has a kernel with no arguments.
bool hasBareKernel(cl_program Program) {
  std::string Names;
  must(CL.clGetProgramInfo.get(Names, Program, CL_PROGRAM_KERNEL_NAMES));
  for (const llvm::StringRef Name : llvm::split(Names, ';')) {
    opencl::OwnedKernel Kernel;
    must(Kernel.create(CL.clCreateKernel, Program, Name.str().c_str()));
    cl_uint Count = 0;
    must(CL.clGetKernelInfo.get(Count, Kernel.get(), CL_KERNEL_NUM_ARGS));
    if (!Count)
      return true;
  }
  return false;
}

TEST_F(OpenCLCompiler, AKernelWithNoArgumentsHidesNoOthersTypes) {
  // This is how NVIDIA's driver behaves.
  using Build = Intercept<&opencl::LoaderAPI::clBuildProgram>;
  const Build Refusing([](cl_program Program, cl_uint Count,
                          const cl_device_id *Ids, const char *Flags,
                          auto... Rest) {
    const cl_int Status = Build::Real(Program, Count, Ids, Flags, Rest...);
    return !Status && llvm::StringRef(Flags).contains("arg-info") &&
                   hasBareKernel(Program)
               ? CL_BUILD_PROGRAM_FAILURE
               : Status;
  });
  const Module M =
      must(Dev->loadModule("typedef struct { int a[3]; } S;\n"
                           "kernel void a() {} kernel void b(void) {} kernel "
                           "void k(S s, float x) {}"));
  EXPECT_OK(M.getKernel<Kernel<>>("b"));
  EXPECT_OK(M.getKernel<Kernel<AnyValue<12>, float>>("k"));
  EXPECT_FAILURE((M.getKernel<Kernel<AnyValue<8>, float>>("k")),
                 InvalidArgument, "argument 0");
  EXPECT_FAILURE((M.getKernel<Kernel<AnyValue<12>, int>>("k")), InvalidArgument,
                 "argument 1");
}

} // namespace
} // namespace streamexecutor::conformance
