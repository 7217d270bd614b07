//===- CollectorTest.cpp - Garbage, and who frees it ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/ManualDevice.h"
#include "streamexecutor/detail/Native.h"

namespace streamexecutor::conformance {
namespace {

using Collection = ManualTest;

TEST_F(Collection, AnAllocationAsksFewOfManyBusyStreams) {
  std::vector<Stream> Busy(200);
  for (Stream &On : Busy)
    (On = makeStream()).thenFill(allocate(1), 0);
  Backend.Queries = 0;
  for (int I = 0; I < 100; ++I)
    allocate(1);
  EXPECT_LE(Backend.Queries, 200U);

  // Each has its turn all the same.
  Backend.getLane(77).finish();
  for (int I = 0; I < 1000; ++I)
    allocate(1);
  EXPECT_EQ(Backend.BytesInUse, 199U);
}

TEST_F(Collection, AWaitFreesItsOwnStreamsGarbage) {
  std::vector<Stream> Busy(20);
  for (Stream &On : Busy)
    (On = makeStream()).thenFill(allocate(1), 0);
  const Event Done = must(Dev.createEvent());
  ASSERT_OK(S.thenFill(allocate(100), 0).blockHostUntilDone());
  EXPECT_EQ(Backend.BytesInUse, 20U);
  S.thenFill(allocate(100), 0).thenRecord(Done);
  ASSERT_OK(Done.blockHostUntilDone());
  EXPECT_EQ(Backend.BytesInUse, 20U);
}

TEST_F(Collection, ADeleterMayDestroyTheStreamThatAllocates) {
  auto Deleter = [&] { S = {}; };
  Stream Other = makeStream();
  Other.thenFill(
      must(Dev.borrowMemory(reinterpret_cast<char *>(this), 1, Deleter)), 0);
  Backend.getLane(1).finish();
  EXPECT_OK(S.allocate<char>(1));
  EXPECT_FALSE(S.isOK());
  EXPECT_EQ(Backend.BytesInUse, 0U);
}

TEST_F(Collection, ACopyThroughTheHostKeepsNothingOfTheOtherDevice) {
  const Chars Far = allocate(1);
  ManualDevice NearBackend;
  {
    const Device Near(&NearBackend);
    EXPECT_OK(must(Near.createStream())
                  .thenCopyPeer(Far, must(Near.allocateDeviceMemory<char>(1))));
  }
  EXPECT_TRUE(NearBackend.getLane(1).IsDestroyed);
}

TEST_F(Collection, ADeleterHoldsUpNoOtherThread) {
  std::promise<void> Entered, Allowed;
  auto Deleter = [&] {
    Entered.set_value();
    Allowed.get_future().wait();
  };
  S.thenFill(must(Dev.borrowMemory(reinterpret_cast<char *>(this), 1, Deleter)),
             0);
  runOnThreads(2, [&](unsigned IsSecond) {
    if (!IsSecond)
      return must(S.blockHostUntilDone());
    Entered.get_future().wait();
    const Chars Most = allocate(600 * MiB);
    EXPECT_FAILURE(Dev.allocateDeviceMemory<char>(600 * MiB), OutOfMemory,
                   "full");
    EXPECT_OK(S.thenFill(allocate(1), 0).blockHostUntilDone());
    EXPECT_EQ(Backend.BytesInUse, 600 * MiB);
    Allowed.set_value();
  });
}

TEST_F(Collection, DroppedBorrowedStreamKeepsItsBuffers) {
  for (const bool HasEvents : {true, false}) {
    Chars Data = allocate(1);
    Stream Borrowed = must(detail::borrowStream(nullptr, &Dev, this, {}));
    ManualDevice::Lane &Lane = Backend.getLane(HasEvents ? 1 : 2);
    Borrowed.thenFill(Data, 0);
    Backend.RefusesEvents = !HasEvents;
    Borrowed = {};
    Data = {};
    EXPECT_EQ(Backend.BytesInUse, HasEvents ? 1U : 0U);
    EXPECT_EQ(Lane.Done, HasEvents ? 0U : 1U);
    Lane.finish();
    allocate(1);
    EXPECT_TRUE(Lane.IsDestroyed);
  }
}

} // namespace
} // namespace streamexecutor::conformance
