//===- OrderTest.cpp - Events, callbacks and traces -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Fixture.h"
#include "streamexecutor/Trace.h"

#include <thread>

namespace streamexecutor::conformance {
namespace {

SE_CONFORMANCE_SUITE(Order, RunningTest);

TEST_P(Order, EventHoldsUpAnotherStream) {
  const auto K = load<Step>("step");
  const auto Data = upload(Words{0});
  const Event Done = must(Dev->createEvent(EventTiming::Disabled));
  Stream Second = makeStream();
  EXPECT_TRUE(must(Done.isDone()));
  EXPECT_OK(Second.thenWait(Done));

  Gate Closed(S);
  S.thenLaunch(1, 1, K, Data, 1, 1).thenRecord(Done);
  Second.thenWait(Done).thenLaunch(1, 1, K, Data, 1, 2);
  EXPECT_FALSE(must(Done.isDone()));
  Closed.open();
  EXPECT_OK(Done.blockHostUntilDone());
  ASSERT_OK(Second.blockHostUntilDone());
  EXPECT_EQ(download(Data), Words{5});
}

TEST_P(Order, TimeBetweenEvents) {
  const Event Start = must(Dev->createEvent()), End = must(Dev->createEvent()),
              Untimed = must(Dev->createEvent(EventTiming::Disabled));
  EXPECT_FAILURE(End.getMillisecondsSince(Start), InvalidArgument,
                 "never recorded");
  ASSERT_OK(S.thenRecord(Start).blockHostUntilDone());
  S.thenCallback(
       [] { std::this_thread::sleep_for(std::chrono::milliseconds(5)); })
      .thenRecord(End)
      .thenRecord(Untimed);
  EXPECT_GT(must(End.getMillisecondsSince(Start)), 4.0);
  EXPECT_FAILURE(Untimed.getMillisecondsSince(Start), InvalidArgument,
                 "without timing");
}

TEST_P(Order, EventPassesOnAFailure) {
  const Event Skipped = must(Dev->createEvent());
  S.thenLaunch(0, 1, load<Nothing>("nothing")).thenRecord(Skipped);
  Stream Second = makeStream();
  EXPECT_FAILURE(Second.thenWait(Skipped), InvalidArgument, "no threads");
}

TEST_P(Order, FailedEventStandsForTheWorkBeforeTheFailure) {
  const Event Done = must(Dev->createEvent());
  Gate Closed(S);
  std::atomic<bool> HasRun{false};
  S.thenCallback([&] { HasRun = true; }).thenCallback(nullptr).thenRecord(Done);
  EXPECT_FALSE(must(Done.isDone()));
  Closed.open();
  EXPECT_FAILURE(Done.blockHostUntilDone(), InvalidArgument, "null");
  EXPECT_TRUE(HasRun);
}

TEST_P(Order, RegistrationThatACallbackDropsIsUndone) {
  Words Values(2048);
  const llvm::MutableArrayRef<uint32_t> All(Values);
  auto Half = must(Dev->registerHostMemory(All.take_front(1024)));
  const auto Lingering = Half.asSlice();
  S.thenCopyH2D(Half, allocate<uint32_t>(1024));
  ASSERT_OK(
      S.thenCallback([Dropped = std::move(Half)] {}).blockHostUntilDone());
  EXPECT_OK(Dev->registerHostMemory(All));
}

TEST_P(Order, CallbacksRunInStreamOrder) {
  auto Host = must(Dev->allocateHostMemory<uint32_t>(1));
  const auto Data = allocate<uint32_t>(1);
  S.thenFill(Data, 4)
      .thenCopyD2H(Data, Host)
      .thenCallback([&] { *Host.getPointer() *= 10; })
      .thenCopyH2D(Host, Data);
  EXPECT_EQ(download(Data), Words{40});
  EXPECT_FAILURE(S.thenCallback(nullptr), InvalidArgument, "null");
}

TEST_P(Order, CallbackCannotWaitOrLaunch) {
  const auto K = load<Nothing>("nothing");
  Stream Second = makeStream();
  S.thenLaunch(1, 1, K).thenCallback([&] {
    EXPECT_FAILURE(S.blockHostUntilDone(), InvalidArgument, "callback");
    EXPECT_FAILURE(Dev->allocateDeviceMemory<int>(1), InvalidArgument,
                   "callback");
    EXPECT_FAILURE(S.allocate<int>(1), InvalidArgument, "callback");
    Second.thenLaunch(1, 1, K);
  });
  EXPECT_OK(S.blockHostUntilDone());
  EXPECT_FAILURE(Second, InvalidArgument, "callback");
}

TEST_P(Order, CallbackDropsLastReferences) {
  auto Witness = std::make_shared<int>();
  S.thenCallback([Witness, Data = allocate<int>(8),
                  Cached = must(S.allocate<int>(8)),
                  Pinned = must(Dev->allocateHostMemory<int>(8)),
                  K = load<Nothing>("nothing"), Other = makeStream(),
                  E = must(Dev->createEvent())] {});
  EXPECT_OK(S.blockHostUntilDone());
  EXPECT_EQ(Witness.use_count(), 1);
  EXPECT_EQ(S.getCacheStatistics().BytesInUse, 0U);
}

TEST_P(Order, TraceDescribesTheWork) {
  struct : TraceListener {
    void onEvent(const TraceEvent &E) override { Events.push_back(E); }
    std::vector<TraceEvent> Events;
  } Listener;
  const auto K = load<Blend>("blend");
  const auto Data = allocate<uint32_t>(64);
  ASSERT_OK(addTraceListener(Listener));
  const unsigned Line =
      (S.thenFill(Data, 1).thenLaunch(8, 2, K, Data, Data, 9), __LINE__);
  EXPECT_OK(S.blockHostUntilDone());
  download(Data);
  ASSERT_OK(removeTraceListener(Listener));
  EXPECT_OK(S.thenFill(Data, 1).blockHostUntilDone());

  ASSERT_EQ(Listener.Events.size(), 3U);
  const TraceEvent &Fill = Listener.Events[0], &Launch = Listener.Events[1],
                   &Copy = Listener.Events[2];
  EXPECT_EQ(std::tuple(Fill.Kind, Fill.Bytes),
            std::tuple(TraceEvent::Fill, 256U));
  EXPECT_EQ(std::tuple(Launch.Name, Launch.Block.X, Launch.Grid.X,
                       Launch.Location.Line),
            std::tuple("blend", 8U, 2U, Line));
  EXPECT_EQ(std::tuple(Copy.Name, Copy.StreamId),
            std::tuple("copy to host", 0U));
  EXPECT_EQ(Launch.StreamId, Fill.StreamId);
  EXPECT_GE(Launch.Start, Fill.Start);
}

} // namespace
} // namespace streamexecutor::conformance
