//===- TimelineTest.cpp - Tickets and fences ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Lifetime/Timeline.h"
#include "Core/ManualDevice.h"

namespace streamexecutor::conformance {
namespace {

using detail::Ticket;

class Timelines : public testing::Test {
protected:
  detail::Ref<detail::Timeline> make() const {
    return detail::makeRef<detail::Timeline>(Dev, must(Dev->createStream()));
  }

  /// Queues work on lane 0, and returns its ticket.
  Ticket work() {
    ++Lane.Queued;
    return On->now();
  }

  ManualDevice Backend;
  const detail::Ref<detail::DeviceImpl> Dev =
      detail::makeRef<detail::DeviceImpl>(Backend);
  const detail::Ref<detail::Timeline> On = make();
  ManualDevice::Lane &Lane = Backend.getLane(0);
};

TEST_F(Timelines, OneFenceServesAWholeBatch) {
  const Ticket First = work();
  EXPECT_EQ(work(), First);
  EXPECT_EQ(Backend.EventsMade, 0U);
  EXPECT_OK(On->seal(First));
  EXPECT_OK(On->seal(First));
  EXPECT_EQ(Backend.EventsMade, 1U);
  EXPECT_GT(work(), First);
}

TEST_F(Timelines, SealedTicketPassesWithoutLaterWork) {
  const Ticket Early = work();
  ASSERT_OK(On->seal(Early));
  const Ticket Late = work();
  ASSERT_OK(On->waitFor(Early));
  EXPECT_EQ(Lane.Done, 1U);
  EXPECT_TRUE(On->hasPassed(Early));
  EXPECT_FALSE(On->hasPassed(Late));
}

TEST_F(Timelines, PollSeesOnlyWhatIsDone) {
  const Ticket T = work();
  ASSERT_OK(On->seal(T));
  EXPECT_FALSE(On->hasPassed(T));
  Lane.finish();
  On->poll();
  EXPECT_TRUE(On->hasPassed(T));
}

TEST_F(Timelines, TicketsRiseWhenThreadsAdvanceAtOnce) {
  runOnThreads(4, [&](unsigned) {
    for (int I = 0; I < 5000; ++I) {
      const Ticket Ended = On->advance();
      ASSERT_GT(On->now(), Ended);
    }
  });
}

TEST_F(Timelines, AnotherStreamWaitsOnlyForWhatHasNotPassed) {
  const auto Other = make();
  const Ticket T = work();
  ASSERT_OK(Other->orderAfter(*On, T));
  EXPECT_EQ(Backend.getLane(1).WaitsQueued, 1U);
  ASSERT_OK(On->synchronize());
  ASSERT_OK(Other->orderAfter(*On, T));
  EXPECT_EQ(Backend.getLane(1).WaitsQueued, 1U);
}

TEST_F(Timelines, FencesForOtherStreamsDoNotPileUp) {
  const auto Other = make();
  for (int I = 0; I < 100; ++I) {
    ASSERT_OK(Other->orderAfter(*On, work()));
    Lane.finish();
  }
  EXPECT_LE(Backend.LiveEvents, 2U);
}

TEST_F(Timelines, AWaitNeedsNoFence) {
  Backend.RefusesEvents = true;
  const Ticket T = work();
  EXPECT_FAILURE(On->seal(T), Unknown, "no more events");
  EXPECT_OK(On->waitFor(T));
  EXPECT_EQ(Lane.Done, 1U);
}

TEST_F(Timelines, ClosedStreamLivesUntilItsWorkIsDone) {
  const Ticket T = work();
  On->close(/*HasWaited=*/false);
  EXPECT_FALSE(On->hasPassed(T) || Lane.IsDestroyed);
  Lane.finish();
  On->poll();
  EXPECT_TRUE(On->hasEnded() && Lane.IsDestroyed);
}

TEST_F(Timelines, ClosingWaitsIfThereIsNoFence) {
  work();
  Backend.RefusesEvents = true;
  On->close(/*HasWaited=*/false);
  EXPECT_TRUE(On->hasEnded());
  EXPECT_EQ(Lane.Done, 1U);
}

} // namespace
} // namespace streamexecutor::conformance
