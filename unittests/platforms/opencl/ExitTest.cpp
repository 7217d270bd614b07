//===- ExitTest.cpp - Exiting while work is queued ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CPU/Processes.h"
#include "platforms/opencl/Fixture.h"

#include <atomic>
#include <cstdlib>
#include <future>
#include <string>
#include <thread>
#include <unistd.h>

namespace streamexecutor::conformance {
namespace {

using OpenCLExit = OpenCLTest;

/// Makes a launch that PoCL has to compile, on a stream that nothing destroys.
Stream &launchAndLeave(const Device &Dev) {
  static Stream *const Left = new Stream(must(Dev.createStream()));
  const std::string Unseen =
      "kernel void k(global int *p) { *p = " + std::to_string(getpid()) + "; }";
  return Left->thenLaunch(1, 1,
                          must(must(Dev.loadModule(Unseen)).getKernel("k")),
                          must(Dev.allocateDeviceMemory<int>(1)));
}

std::atomic<bool> IsLeftWorkDone{false};

void failUnlessLeftWorkIsDone() {
  if (!IsLeftWorkDone)
    _exit(1);
}

TEST_F(OpenCLExit, WaitsBeforeEvenTheNewestStaticObjectIsDestroyed) {
  expectInFreshProcess([&] {
    launchAndLeave(*Dev).thenCallback([] { IsLeftWorkDone = true; });
    std::atexit(failUnlessLeftWorkIsDone);
  });
}

TEST_F(OpenCLExit, WaitsThoughAnotherThreadLaunched) {
  expectInFreshProcess([&] {
    std::atexit(failUnlessLeftWorkIsDone);
    std::thread([&] {
      launchAndLeave(*Dev).thenCallback([] { IsLeftWorkDone = true; });
    }).join();
  });
}

TEST_F(OpenCLExit, DoesNotWaitForACallbackThatNeverReturns) {
  expectInFreshProcess([&] {
    static std::promise<void> Entered;
    std::future<void> HasEntered = Entered.get_future();
    launchAndLeave(*Dev).thenCallback([] {
      Entered.set_value();
      for (;;)
        pause();
    });
    HasEntered.wait();
    // This turns a deadlock into a failure.
    alarm(60);
  });
}

} // namespace
} // namespace streamexecutor::conformance
