//===- RecoveryTest.cpp - What a failing call waits for -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/ManualDevice.h"

#include <thread>

namespace streamexecutor::conformance {
namespace {

using Recovery = ManualTest;

TEST_F(Recovery, DoesNotWaitForGarbageThatIsTooSmall) {
  const Chars Kept = allocate(600 * MiB);
  S.thenFill(allocate(MiB), 0);
  EXPECT_FAILURE(Dev.allocateDeviceMemory<char>(600 * MiB), OutOfMemory,
                 "full");
  EXPECT_FAILURE(S.allocate<char>(600 * MiB), OutOfMemory, "full");
  EXPECT_EQ(Backend.getLane(0).Done, 0U);
}

TEST_F(Recovery, GivesUpOnWhatMayHelpIfACallbackIsBlocked) {
  streamexecutor::host::HostPlatformDevice Running;
  Stream Blocked = must(Device(&Running).createStream());
  const Gate Closed(Blocked);
  const Chars Kept = allocate(512 * MiB);
  S.thenFill(allocate(4), 0).thenCallback([] {});
  EXPECT_FAILURE(Dev.allocateDeviceMemory<char>(513 * MiB), OutOfMemory,
                 "full");
}

TEST_F(Recovery, WaitsForAClosureBehindSlowWork) {
  struct Deferring : ManualDevice {
    Error callback(void *Stream, const SE_Callback &Call) override {
      Queued = Call;
      return ManualDevice::callback(Stream, Call);
    }
    SE_Callback Queued = {};
  } Slow;
  const Device Own(&Slow);
  Stream On = must(Own.createStream());
  On.thenCallback([Kept = must(Own.allocateDeviceMemory<char>(600 * MiB))] {});
  std::thread Work([&] {
    // This is longer than a blocked callback is waited for.
    std::this_thread::sleep_for(std::chrono::milliseconds(700));
    Slow.Queued.Run(Slow.Queued.Context);
    Slow.getLane(0).finish();
  });
  EXPECT_OK(Own.allocateDeviceMemory<char>(600 * MiB));
  Work.join();
}

TEST_F(Recovery, WaitsForWhicheverStreamFinishesFirst) {
  Stream Second = makeStream(), Third = makeStream();
  for (Stream *On : {&S, &Second, &Third})
    On->thenFill(allocate(300 * MiB), 0);
  Backend.Queries = 0;
  std::thread Device([&] {
    while (Backend.Queries < 20)
      std::this_thread::yield();
    Backend.getLane(1).finish();
  });
  EXPECT_OK(Dev.allocateDeviceMemory<char>(400 * MiB));
  Device.join();
  EXPECT_EQ(Backend.getLane(0).Done + Backend.getLane(2).Done, 0U);
}

TEST_F(Recovery, EndsWhileAnotherThreadKeepsMakingGarbage) {
  const Chars Kept = allocate(600 * MiB);
  std::atomic<bool> IsOver{false};
  runOnThreads(2, [&](unsigned IsProducer) {
    ManualDevice::Lane &Lane = Backend.getLane(0);
    while (IsProducer && !IsOver) {
      if (auto Data = llvm::expectedToOptional(
              Dev.allocateDeviceMemory<char>(100 * MiB)))
        S.thenFill(*Data, 0);
      Lane.Done = Lane.Queued - (Lane.Queued != 0);
    }
    if (!IsProducer) {
      EXPECT_FAILURE(Dev.allocateDeviceMemory<char>(600 * MiB), OutOfMemory,
                     "full");
      IsOver = true;
    }
  });
}

} // namespace
} // namespace streamexecutor::conformance
