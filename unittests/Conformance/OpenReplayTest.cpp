//===- OpenReplayTest.cpp - A replay between two calls --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Fixture.h"

namespace streamexecutor::conformance {
namespace {

class OpenReplayTest : public RunningTest {
protected:
  se_error *begin() {
    return se_stream_begin_replay(toC(S), Recorded.get(), nullptr);
  }
  se_error *end() { return se_stream_end_replay(toC(S), nullptr, 0); }

  static se_graph *createGraph() {
    se_graph *Made = nullptr;
    must(toError(se_graph_create(&Made)));
    return Made;
  }

  const std::unique_ptr<se_graph, void (*)(se_graph *)> Recorded{
      createGraph(), se_graph_release};
};
SE_CONFORMANCE_SUITE(OpenReplay, OpenReplayTest);

TEST_P(OpenReplay, TakesOnlyThisThreadsWork) {
  const auto Data = upload(Words{0, 0});
  for (const uint32_t Value : {1, 2}) {
    ASSERT_OK(begin());
    S.thenFill(Data, Value);
    runOnThreads(1, [&](unsigned) { S.thenFill(Data, 9); });
    ASSERT_OK(end());
    EXPECT_EQ(download(Data), Words(2, Value));
  }
  S.thenFill(Data, 0);
  ASSERT_OK(
      se_stream_replay(toC(S), Recorded.get(), nullptr, nullptr, nullptr));
  EXPECT_EQ(download(Data), Words(2, 2));
}

TEST_P(OpenReplay, WaitsForAnEventThatItsBodyRecorded) {
  const auto Data = upload(Words{0});
  Event Ready = must(Dev->createEvent());
  Stream Other = makeStream();
  auto Replay = [&] {
    se_event *After = toC(Ready);
    ASSERT_OK(begin());
    S.thenFill(Data, 1);
    Other.thenRecord(Ready);
    ASSERT_OK(se_stream_end_replay(toC(S), &After, 1));
  };
  Replay();
  expectToFollow(Other, S, Replay);
}

TEST_P(OpenReplay, ACancelledOrFailedBodyRunsNothing) {
  const auto Data = upload(Words{0});
  ASSERT_OK(begin());
  S.thenFill(Data, 1);
  ASSERT_OK(se_stream_cancel_replay(toC(S)));
  EXPECT_FAILURE(
      se_stream_replay(toC(S), Recorded.get(), nullptr, nullptr, nullptr),
      InvalidArgument, "holds no work");
  consumeError(S.takeError());

  ASSERT_OK(begin());
  S.thenFill(Data, 2);
  EXPECT_FAILURE(begin(), InvalidArgument, "body of a replay");
  consumeError(S.takeError());
  EXPECT_FAILURE(end(), InvalidArgument, "se_stream_begin_replay",
                 "none of it runs");
  consumeError(S.takeError());

  se_event *None = nullptr;
  ASSERT_OK(begin());
  S.thenFill(Data, 3);
  EXPECT_FAILURE(se_stream_end_replay(toC(S), &None, 1), InvalidArgument,
                 "null");
  consumeError(S.takeError());
  EXPECT_EQ(download(Data), Words{0});
}

TEST_P(OpenReplay, EndsOnItsOwnThreadAndStream) {
  constexpr const char *Cause = "has begun no replay";
  EXPECT_FAILURE(end(), InvalidArgument, Cause);
  ASSERT_OK(begin());
  runOnThreads(
      1, [&](unsigned) { EXPECT_FAILURE(end(), InvalidArgument, Cause); });
  EXPECT_FAILURE(se_stream_cancel_replay(toC(makeStream())), InvalidArgument,
                 Cause);
  EXPECT_OK(end());

  // The end of a thread cancels its replay, and frees the graph's turn.
  runOnThreads(1, [&](unsigned) { EXPECT_OK(begin()); });
  ASSERT_OK(begin());
  EXPECT_OK(end());
}

} // namespace
} // namespace streamexecutor::conformance
