//===- BlockedStreamTest.cpp - A driver call that blocks ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/ManualDevice.h"

namespace streamexecutor::conformance {
namespace {

/// A driver whose queue is full holds up whoever records an event.
struct FullQueue : ManualDevice {
  Error record(void *Stream, void *Event) override {
    if (WhileBlocked)
      runOnThreads(1, [Other = std::exchange(WhileBlocked, nullptr)](unsigned) {
        Other();
      });
    return ManualDevice::record(Stream, Event);
  }

  std::function<void()> WhileBlocked;
};

TEST(BlockedStream, HoldsUpNoOtherCall) {
  FullQueue Backend;
  const Device Dev(&Backend);
  Stream S = must(Dev.createStream()), Other = must(Dev.createStream());
  const Event E = must(Dev.createEvent());
  int Calls = 0;
  auto UseAllElse = [&] {
    EXPECT_OK(E.isDone());
    EXPECT_OK(Dev.allocateDeviceMemory<char>(1));
    EXPECT_OK(Other.blockHostUntilDone());
    EXPECT_OK(S.allocate<char>(1));
    ++Calls;
  };
  S.thenFill(must(Dev.allocateDeviceMemory<char>(1)), 0);
  Backend.WhileBlocked = UseAllElse;
  S.thenRecord(E);
  // Dropping this records a fence.
  Backend.WhileBlocked = UseAllElse;
  S.thenFill(must(Dev.allocateDeviceMemory<char>(1)), 0);
  EXPECT_EQ(Calls, 2);
}

} // namespace
} // namespace streamexecutor::conformance
