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

TEST_F(Recovery, GivesUpOnACallbackThatNeverEnds) {
  const Chars Kept = allocate(600 * MiB);
  S.thenCallback([] {});
  EXPECT_FAILURE(Dev.allocateDeviceMemory<char>(600 * MiB), OutOfMemory,
                 "full");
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
