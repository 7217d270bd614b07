//===- InteropTest.cpp - Sharing with other OpenCL code -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Kernels.h"
#include "Conformance/Testing.h"
#include "Support/SharedLibrary.h"
#include "streamexecutor/platforms/opencl/OpenCLInterop.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

namespace streamexecutor::conformance {
namespace {

#define SE_CL(Name)                                                            \
  reinterpret_cast<decltype(&(Name))>(                                         \
      must(SharedLibrary::open("libOpenCL.so.1")).findAddress(#Name))

TEST(OpenCLInterop, AdoptsAProgramsOwnObjects) {
  Expected<Platform *> Found = PlatformManager::getPlatformByName("opencl");
  if (!Found)
    GTEST_SKIP() << consumeAndGetMessage(Found.takeError());
  const Device Own = must((*Found)->getDevice(0));
  cl_device_id Id = must(opencl::getDeviceId(Own));
  EXPECT_EQ(must(opencl::borrowContext(must(opencl::getNative(Own)), Id)), Own);

  std::vector<float> Values = {1, 2};
  const char *Source = "kernel void saxpy(float a, global float *x, global "
                       "float *y) { x[get_global_id(0)] *= a + 1; }";
  cl_context Context =
      SE_CL(clCreateContext)(nullptr, 1, &Id, nullptr, nullptr, nullptr);
  cl_command_queue Queue = SE_CL(clCreateCommandQueue)(Context, Id, 0, nullptr);
  cl_mem Buffer = SE_CL(clCreateBuffer)(Context, CL_MEM_COPY_HOST_PTR, 8,
                                        Values.data(), nullptr);
  cl_program Program =
      SE_CL(clCreateProgramWithSource)(Context, 1, &Source, nullptr, nullptr);
  ASSERT_EQ(SE_CL(clBuildProgram)(Program, 1, &Id, "-cl-kernel-arg-info",
                                  nullptr, nullptr),
            CL_SUCCESS);
  cl_kernel Function = SE_CL(clCreateKernel)(Program, "saxpy", nullptr);
  {
    Stream S = must(opencl::borrowStream(Queue));
    const Device Dev = must(S.getDevice());
    EXPECT_NE(Dev, Own);
    EXPECT_EQ(must(opencl::borrowContext(Context, Id)), Dev);
    EXPECT_FAILURE(opencl::borrowMemory<float>(Own, Buffer, 2), DeviceMismatch,
                   "context");
    EXPECT_FAILURE(opencl::borrowMemory<float>(Dev, Buffer, 3), InvalidArgument,
                   "12 bytes", "has 8");
    EXPECT_FAILURE(opencl::borrowKernel<Step>(Dev, Function), InvalidArgument,
                   "argument 0");
    const auto X = must(opencl::borrowMemory<float>(Dev, Buffer, 2));
    EXPECT_EQ(must(opencl::getNative(X)), Buffer);
    EXPECT_EQ(must(opencl::getNative(S)), Queue);
    EXPECT_FAILURE(opencl::getNative(X.asSlice().slice(1)), Unsupported,
                   "no handle");
    EXPECT_OK(S.thenLaunch(
        2, 1, must(opencl::borrowKernel<Saxpy>(Dev, Function)), 2, X, X));
  }
  EXPECT_EQ(SE_CL(clEnqueueReadBuffer)(Queue, Buffer, CL_TRUE, 0, 8,
                                       Values.data(), 0, nullptr, nullptr),
            CL_SUCCESS);
  EXPECT_EQ(Values, (std::vector<float>{3, 6}));
  EXPECT_EQ(SE_CL(clReleaseKernel)(Function) |
                SE_CL(clReleaseProgram)(Program) |
                SE_CL(clReleaseMemObject)(Buffer) |
                SE_CL(clReleaseCommandQueue)(Queue) |
                SE_CL(clReleaseContext)(Context),
            CL_SUCCESS);
}

TEST(OpenCLInterop, LocalArgumentsThatAreSetDoNotCountAsStatic) {
  Expected<Platform *> Found = PlatformManager::getPlatformByName("opencl");
  if (!Found)
    GTEST_SKIP() << consumeAndGetMessage(Found.takeError());
  const Device Dev = must((*Found)->getDevice(0));
  using Tiled = Kernel<Shared<char>>;
  const auto K =
      must(must(Dev.loadModule("kernel void k(local char *t) { t[0] = 1; }"))
               .getKernel<Tiled>("k"));
  const auto Most =
      Shared<char>::makeFromElementCount(K.getMaxDynamicSharedBytes() / 4 * 3);
  Stream S = must(Dev.createStream());
  S.thenLaunch(1, 1, K, Most);
  EXPECT_OK(S.thenLaunch(1, 1,
                         must(opencl::borrowKernel<Tiled>(
                             Dev, must(opencl::getNative(K)))),
                         Most)
                .blockHostUntilDone());
}

} // namespace
} // namespace streamexecutor::conformance
