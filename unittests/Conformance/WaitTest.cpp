//===- WaitTest.cpp - Polling, time limits and questions ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Fixture.h"
#include <thread>

namespace streamexecutor::conformance {
namespace {

using namespace std::chrono_literals;

SE_CONFORMANCE_SUITE(Wait, RunningTest);

TEST_P(Wait, PollingEndsWhenTheWorkDoes) {
  if (!isOfABI12()) {
    EXPECT_FAILURE(S.isDone(), Unsupported, "poll a stream");
    EXPECT_TRUE(S.isOK());
    return;
  }
  std::atomic<bool> HasRun{false};
  Gate Closed(S);
  S.thenCallback([&] { HasRun = true; });
  EXPECT_FALSE(must(S.isDone()));
  EXPECT_FALSE(must(S.blockHostFor(0s)));
  Closed.open();
  while (!must(S.isDone()))
    std::this_thread::yield();
  EXPECT_TRUE(HasRun);
  EXPECT_TRUE(must(S.blockHostFor(0s)));

  S.thenRecord(Event());
  EXPECT_FAILURE(S.isDone(), InvalidArgument, "thenRecord");
}

TEST_P(Wait, ATimeLimitLeavesTheStreamUsable) {
  const auto Data = upload(Words{1});
  Gate Closed(S);
  S.thenFill(Data, 2);
  EXPECT_FALSE(must(S.blockHostFor(2ms)));
  Closed.open();
  EXPECT_TRUE(must(S.blockHostFor(1h)));
  EXPECT_TRUE(must(S.blockHostFor(std::chrono::hours::max())));
  EXPECT_EQ(download(Data), Words{2});
}

TEST_P(Wait, EventsBuffersAndDevicesTakeATimeLimit) {
  const auto Data = upload(Words{1});
  Event Done = must(Dev->createEvent());
  auto CountDone = [&](uint64_t Nanoseconds) {
    bool Are[3] = {};
    EXPECT_OK(se_event_wait_for(toC(Done), Nanoseconds, &Are[0]));
    EXPECT_OK(
        se_memory_wait_for(&detail::getRange(Data), Nanoseconds, &Are[1]));
    EXPECT_OK(se_device_wait_for(toC(*Dev), Nanoseconds, &Are[2]));
    return llvm::count(Are, true);
  };
  Gate Closed(S);
  S.thenFill(Data, 2).thenRecord(Done);
  EXPECT_EQ(CountDone(0), 0);
  EXPECT_EQ(CountDone(1'000'000), 0);
  Closed.open();
  EXPECT_EQ(CountDone(INT64_MAX), 3);
  EXPECT_EQ(CountDone(SE_NO_TIME_LIMIT), 3);
  EXPECT_EQ(download(Data), Words{2});
}

TEST_P(Wait, ADeviceWaitCoversDetachedStreams) {
  const auto K = load<Step>("step");
  const auto Data = upload(Words{1});
  std::atomic<int> Finished{0};
  Stream Other = makeStream();
  Gate First(S), Second(Other);
  S.thenCallback([&] { ++Finished; });
  Other.thenLaunch(1, 1, K, Data, 1, 1).thenCallback([&] { ++Finished; });
  Other.detach();
  EXPECT_FALSE(Other.isOK());

  std::thread Opener([&] {
    First.open();
    std::this_thread::sleep_for(5ms);
    Second.open();
  });
  EXPECT_OK(Dev->blockHostUntilDone());
  EXPECT_EQ(Finished, 2);
  Opener.join();
  EXPECT_EQ(download(Data), Words{4});
}

TEST_P(Wait, ABodyMayNotPollOrWait) {
  Graph G;
  S.thenReplay(G, [&](Stream &Body) {
    EXPECT_FAILURE(Body.isDone(), InvalidArgument, "body of a replay");
    EXPECT_FAILURE(Body.blockHostFor(1ms), InvalidArgument, "body of a replay");
    EXPECT_FAILURE(Dev->blockHostUntilDone(), InvalidArgument,
                   "body of a replay");
  });
  EXPECT_FAILURE(S, InvalidArgument, "isDone");
}

TEST_P(Wait, StreamsOfAnyPriorityWork) {
  if (!isOfABI12()) {
    EXPECT_FAILURE(Dev->createStreamWithPriority(-1), Unsupported,
                   "a priority");
    return;
  }
  const auto K = load<Step>("step");
  const auto Data = upload(Words{0});
  for (const int Priority : {-1000, -1, 0, 1000})
    EXPECT_OK(must(Dev->createStreamWithPriority(Priority))
                  .thenLaunch(1, 1, K, Data, 1, 1)
                  .blockHostUntilDone());
  EXPECT_EQ(download(Data), Words{40});
}

SE_CONFORMANCE_SUITE(Question, DeviceTest);

TEST_P(Question, FreeMemoryIsWithinTheTotal) {
  Expected<uint64_t> Free = Dev->getFreeMemory();
  if (!Free) {
    EXPECT_FAILURE(Free.takeError(), Unsupported, "free memory");
    return;
  }
  EXPECT_GT(*Free, 0U);
  EXPECT_LE(*Free, getProperties().TotalMemoryBytes);
}

TEST_P(Question, ClusterOccupancy) {
  const auto K = load<Nothing>("nothing");
  if (!Dev->supports(Capability::Clusters)) {
    EXPECT_FAILURE(K.getClusterOccupancy(32, 2), Unsupported, "no cluster");
    return;
  }
  const unsigned Pairs = must(K.getClusterOccupancy(1024, 2));
  // A processor with one core has room for one cluster of either size.
  EXPECT_GE(Pairs, must(K.getClusterOccupancy(1024, 8)) +
                       (getProperties().MultiprocessorCount > 1));
  EXPECT_LE(2 * Pairs,
            must(K.getOccupancy(1024)) * getProperties().MultiprocessorCount);
  EXPECT_FAILURE(K.getClusterOccupancy(32, 64), InvalidArgument,
                 "cluster of 64x1x1");
}

TEST_P(Question, Dim3Converts) {
  SKIP_UNLESS(runsWork());
  const struct { unsigned x, y, z; } Block = {2, 1, 2}, Grid = {1, 3, 1};
  const auto K = load<Locate>("locate");
  const auto Plain = allocate<uint32_t>(12), First = allocate<uint32_t>(12),
             Second = allocate<uint32_t>(12);
  S.thenLaunch({2, 1, 2}, {1, 3, 1}, K, Plain)
      .thenLaunch(Block, Grid, K, First)
      .thenLaunch(LaunchConfig(Block, Grid), K, Second);
  EXPECT_EQ(download(First), download(Plain));
  EXPECT_EQ(download(Second), download(Plain));
}

} // namespace
} // namespace streamexecutor::conformance
