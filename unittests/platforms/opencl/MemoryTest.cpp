//===- MemoryTest.cpp - Allocating and freeing ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CPU/Processes.h"
#include "platforms/opencl/Fixture.h"
#include "platforms/opencl/HostMemory.h"

#include <atomic>
#include <chrono>
#include <cstring>
#include <future>
#include <thread>
#include <vector>

namespace streamexecutor::conformance {
namespace {

using OpenCLHostMemory = OpenCLTest;

TEST_F(OpenCLOnCPU, RunsOutOfMemoryAtTheAllocationAndNotAtFirstUse) {
  expectInFreshProcess([&] {
    Stream S = must(Dev->createStream());
    ASSERT_OK(
        S.thenFill(upload(*Dev, std::vector<int>(1)), 1).blockHostUntilDone());
    limitAddressSpace(200 << 20);
    EXPECT_FAILURE(Dev->allocateDeviceMemory<char>(500 << 20), OutOfMemory,
                   "cannot allocate");
    EXPECT_OK(S.thenFill(must(Dev->allocateDeviceMemory<char>(1 << 20)), 1)
                  .blockHostUntilDone());
  });
}

TEST_F(OpenCLOnCPU, HostMemoryDoesNotWaitForABusyDevice) {
  PlatformDevice &Backend = Dev->getPlatformDevice();
  // The device is the CPU, so a kernel can watch the host's own memory.
  std::atomic<int> IsOpen{0}, Started{0};
  const DynamicKernel Spin =
      must(must(Dev->loadModule("kernel void k(ulong open, ulong started) {"
                                "  atomic_inc((global int *)started);"
                                "  while (!*(volatile global int *)open); }"))
               .getKernel("k"));
  Stream S = must(Dev->createStream());
  const int Threads = Dev->getProperties().MultiprocessorCount;
  ASSERT_OK(S.thenLaunch(1, Threads, Spin, reinterpret_cast<uint64_t>(&IsOpen),
                         reinterpret_cast<uint64_t>(&Started)));
  // A driver need not run all the blocks at once.
  for (int Polls = 0; Started < Threads && Polls < 10000; ++Polls)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  Backend.destroy(SE_OBJECT_HOST_MEMORY,
                  must(Backend.allocate(SE_OBJECT_HOST_MEMORY, 4096)));
  IsOpen = 1;
  EXPECT_OK(S.blockHostUntilDone());
  EXPECT_EQ(Started, Threads);
}

TEST_F(OpenCLHostMemory, AFreeThatWaitsDoesNotHoldUpAnAllocation) {
  opencl::Target Where = {};
  Where.Context = Context;
  Where.Device = Id;
  opencl::HostAllocator Pinned(Where);
  ASSERT_OK(Pinned.open());
  void *First = must(Pinned.allocate(100)), *Second = nullptr;
  {
    using Finish = Intercept<&opencl::LoaderAPI::clFinish>;
    const Finish Spy([&](cl_command_queue Queue) {
      Second = std::async(std::launch::async, [&] {
                 return must(Pinned.allocate(100));
               }).get();
      return Finish::Real(Queue);
    });
    Pinned.free(First);
  }
  ASSERT_NE(Second, nullptr);
  EXPECT_TRUE(llvm::isAddrAligned(llvm::Align(256), Second));
  std::memset(Second, 1, 100);
  Pinned.free(Second);
}

} // namespace
} // namespace streamexecutor::conformance
