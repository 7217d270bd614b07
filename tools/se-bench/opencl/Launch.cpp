//===- Launch.cpp - Launches against OpenCL's own -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Compare.h"
#include "Support/SharedLibrary.h"
#include "streamexecutor/platforms/opencl/OpenCLInterop.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

namespace streamexecutor::bench {

namespace {

#define SE_OPENCL(Name)                                                        \
  reinterpret_cast<decltype(&(Name))>(                                         \
      getOrDie(SharedLibrary::open("libOpenCL.so.1")).findAddress(#Name))

using FourArguments =
    Kernel<GlobalDeviceMemory<float>, GlobalDeviceMemory<float>, float, int>;

/// An empty kernel's launches, with what a program needs to make them by hand.
struct Launcher {
  explicit Launcher(const Device &Dev)
      : S(getOrDie(Dev.createStream())),
        K(getOrDie(Dev.createKernel<FourArguments>(getSpec()))),
        A(getOrDie(S.allocate<float>(1))), B(getOrDie(S.allocate<float>(1))) {}

  static MultiKernelLoaderSpec getSpec() {
    return MultiKernelLoaderSpec()
        .addOpenCLTextInMemory("k", "kernel void k(global float *a, global "
                                    "float *b, float x, int n) {}")
        .addHostKernel("k",
                       [](const HostBlock &, float *, float *, float, int) {});
  }

  double run(int Count) {
    return timeOf([&] {
             for (int I = 0; I < Count; ++I)
               S.thenLaunch(1, 1, K, A, B, 2, I);
             dieIfError(S.blockHostUntilDone());
           }) /
           Count;
  }

  /// On a plain queue of the program's own.
  double runByHand(const Device &Dev, int Count) const {
    static const auto SetArgument = SE_OPENCL(clSetKernelArg);
    static const auto Enqueue = SE_OPENCL(clEnqueueNDRangeKernel);
    static const auto Finish = SE_OPENCL(clFinish);
    static cl_command_queue Queue = SE_OPENCL(clCreateCommandQueue)(
        getOrDie(opencl::getNative(Dev)), getOrDie(opencl::getDeviceId(Dev)), 0,
        nullptr);
    cl_kernel Handle = getOrDie(opencl::getNative(K));
    const float Two = 2;
    const size_t One = 1;
    cl_int Status = CL_SUCCESS;
    const double Time = timeOf([&] {
      for (int I = 0; I < Count; ++I) {
        Status |= SetArgument(Handle, 0, sizeof(void *), A.getHandleAddress()) |
                  SetArgument(Handle, 1, sizeof(void *), B.getHandleAddress());
        Status |= SetArgument(Handle, 2, sizeof(Two), &Two) |
                  SetArgument(Handle, 3, sizeof(I), &I);
        Status |=
            Enqueue(Queue, Handle, 1, nullptr, &One, &One, 0, nullptr, nullptr);
      }
      Status |= Finish(Queue);
    });
    if (Status != CL_SUCCESS)
      dieIfError(make_error("an OpenCL call failed"));
    return Time / Count;
  }

  Stream S;
  FourArguments K;
  GlobalDeviceMemory<float> A, B;
};

void openCLLaunch(benchmark::State &State) {
  if (const std::optional<Device> Dev = openOrSkip(State, "opencl")) {
    Launcher Ours(*Dev), Theirs(*Dev);
    compare(State, {{"by-hand", [&] { return Theirs.runByHand(*Dev, 200); }},
                    {"ours", [&] { return Ours.run(200); }, "by-hand"}});
  }
}
BENCHMARK(openCLLaunch)->Name("opencl/launch")->Iterations(301);

void hostLaunch(benchmark::State &State) {
  const std::optional<Device> Host = openOrSkip(State, "host"),
                              OpenCL = openOrSkip(State, "opencl");
  if (!Host || !OpenCL)
    return;
  Launcher Ours(*Host), Theirs(*OpenCL);
  compare(State, {{"opencl", [&] { return Theirs.runByHand(*OpenCL, 100000); }},
                  {"host", [&] { return Ours.run(100000); }, "opencl"}});
}
BENCHMARK(hostLaunch)->Name("host/launches")->Iterations(3);

} // namespace

} // namespace streamexecutor::bench
