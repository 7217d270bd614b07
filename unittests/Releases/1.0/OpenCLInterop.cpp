//===- OpenCLInterop.cpp - Sharing with a program's own OpenCL ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// This program links the opencl platform in, and opens the driver itself too.
///
//===----------------------------------------------------------------------===//

#include "streamexecutor/platforms/opencl/OpenCLInterop.h"
#include "Kernels.h"
#include "streamexecutor/platforms/opencl/OpenCLPlatform.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

namespace opencl = se::opencl;

static void *findFunction(const char *Name) {
  static void *const Driver = dlopen("libOpenCL.so.1", RTLD_NOW);
  void *Function = dlsym(Driver, Name);
  check(Function);
  return Function;
}

#define CL(Name) reinterpret_cast<decltype(&(Name))>(findFunction(#Name))

static void checkBorrowing(cl_device_id Id) {
  Floats Values = {1, 2};
  const size_t Bytes = Values.size() * sizeof(float);
  const char *Source = client::opencl::Code;
  cl_context Context =
      CL(clCreateContext)(nullptr, 1, &Id, nullptr, nullptr, nullptr);
  cl_command_queue Queue = CL(clCreateCommandQueue)(Context, Id, 0, nullptr);
  cl_mem Buffer = CL(clCreateBuffer)(Context, CL_MEM_COPY_HOST_PTR, Bytes,
                                     Values.data(), nullptr);
  cl_program Program =
      CL(clCreateProgramWithSource)(Context, 1, &Source, nullptr, nullptr);
  check(CL(clBuildProgram)(Program, 1, &Id, "-cl-kernel-arg-info", nullptr,
                           nullptr) == CL_SUCCESS);
  cl_kernel Function = CL(clCreateKernel)(Program, "saxpy", nullptr);

  se::Stream S = se::getOrDie(opencl::borrowStream(Queue));
  const se::Device Dev = se::getOrDie(opencl::borrowContext(Context, Id));
  const auto X = se::getOrDie(opencl::borrowMemory<float>(Dev, Buffer, 2));
  const Saxpy K = se::getOrDie(opencl::borrowKernel<Saxpy>(Dev, Function));
  check(se::getOrDie(S.getDevice()) == Dev &&
        se::getOrDie(opencl::getNative(Dev)) == Context);
  check(se::getOrDie(opencl::getNative(S)) == Queue &&
        se::getOrDie(opencl::getNative(X)) == Buffer);
  checkSaxpy(Dev, se::getOrDie(opencl::borrowKernel(Dev, Function)));

  // The runtime holds references of its own.
  check((CL(clReleaseKernel)(Function) | CL(clReleaseProgram)(Program) |
         CL(clReleaseMemObject)(Buffer) | CL(clReleaseCommandQueue)(Queue) |
         CL(clReleaseContext)(Context)) == CL_SUCCESS);
  se::dieIfError(S.thenLaunch(2, 1, K, 2, X, X).getStatus());
  check(CL(clEnqueueReadBuffer)(Queue, Buffer, CL_TRUE, 0, Bytes, Values.data(),
                                0, nullptr, nullptr) == CL_SUCCESS);
  check(Values == Floats{3, 6});
}

static void checkLending(const se::Device &Dev) {
  const se::Module M = se::getOrDie(Dev.loadModule(client::opencl::Code));
  const se::DynamicKernel K = se::getOrDie(M.getKernel("saxpy"));
  cl_program Owner = nullptr;
  check(CL(clGetKernelInfo)(se::getOrDie(opencl::getNative(K)),
                            CL_KERNEL_PROGRAM, sizeof(void *), &Owner,
                            nullptr) == CL_SUCCESS);
  check(Owner == se::getOrDie(opencl::getNative(M)));

  se::Stream S = se::getOrDie(Dev.createStream());
  const se::Event Done = se::getOrDie(Dev.createEvent());
  S.thenRecord(Done);
  cl_event Raw = se::getOrDie(opencl::getNative(Done));
  check(CL(clWaitForEvents)(1, &Raw) == CL_SUCCESS &&
        se::getOrDie(Done.isDone()));

  const auto X = upload(Dev, Floats(2));
  check(se::getOrDie(opencl::getNative(X.asSlice())) == X.getHandle());
}

int main() {
  const se::Device Dev = openDevice("opencl");
  check(se::getOrDie(opencl::createDriver())->getDeviceCount() >= 1);
  cl_device_id Id = se::getOrDie(opencl::getDeviceId(Dev));
  check(se::getOrDie(opencl::borrowContext(se::getOrDie(opencl::getNative(Dev)),
                                           Id)) == Dev);
  checkBorrowing(Id);
  checkLending(Dev);
}
