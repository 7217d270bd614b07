//===- ReplayTest.cpp - Recorded and replayed work ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Fixture.h"

#include <thread>

namespace streamexecutor::conformance {
namespace {

class ReplayFixture : public RunningTest {
protected:
  void expectCounts(size_t Builds, size_t PatchedNodes) const {
    const bool IsNative = Dev->supports(Capability::Graphs);
    EXPECT_EQ(G.getStatistics().Builds, IsNative ? Builds : 0);
    EXPECT_EQ(G.getStatistics().PatchedNodes, IsNative ? PatchedNodes : 0);
  }

  Graph G;
};

SE_CONFORMANCE_SUITE(Replay, ReplayFixture);

TEST_P(Replay, OnlyWhatChangedIsPatched) {
  const auto K = load<Step>("step");
  const auto A = upload(Words{0, 0}), B = upload(Words{0, 0});
  auto Run = [&](const Global<uint32_t> &Data, unsigned Threads,
                 uint32_t Value) {
    S.thenReplay(G, [&](Stream &Body) {
      Body.thenLaunch(1, 1, K, A, 1, 1)
          .thenLaunch(Threads, 1, K, Data, 2, Value);
    });
  };
  Gate Closed(S);
  Run(A, 1, 0);
  Run(A, 1, 0);
  expectCounts(1, 0);
  Run(A, 1, 2);
  Run(B, 1, 2);
  Run(B, 2, 2);
  expectCounts(1, 3);
  Closed.open();
  ASSERT_OK(S.thenReplay(G).blockHostUntilDone());
  EXPECT_EQ(download(A), (Words{7438, 0}));
  EXPECT_EQ(download(B), (Words{26, 8}));
  EXPECT_EQ(G.getStatistics().Replays, 6U);
}

TEST_P(Replay, AlternatingShapesAreEachBuiltOnce) {
  const auto K = load<Step>("step");
  const auto Data = upload(Words{0});
  uint32_t Expected = 0;
  for (int Round = 0; Round < 9; ++Round)
    S.thenReplay(G, [&](Stream &Body) {
      for (int I = 0; I <= Round % 3; ++I, Expected = Expected * 3 + 1)
        Body.thenLaunch(1, 1, K, Data, 1, 1);
    });
  EXPECT_EQ(download(Data), Words{Expected});
  expectCounts(3, 0);
}

TEST_P(Replay, ScratchMemoryKeepsItsAddress) {
  const auto K = load<Blend>("blend");
  const auto Data = upload(Words{0});
  for (int Round = 0; Round < 3; ++Round)
    S.thenReplay(G, [&](Stream &Body) {
      const auto Scratch = must(Body.allocate<uint32_t>(1));
      Body.thenFill(Scratch, 1).thenLaunch(1, 1, K, Data, Scratch, 1);
    });
  EXPECT_EQ(download(Data), Words{31});
  expectCounts(1, 0);
}

TEST_P(Replay, GraphKeepsWhatItUses) {
  auto Host = must(Dev->allocateHostMemory<uint32_t>(1));
  Words Seen;
  S.thenReplay(G, [&](Stream &Body) {
    auto Data = must(Dev->allocateDeviceMemory<uint32_t>(1));
    Body.thenFill(Data, 2)
        .thenLaunch(1, 1, load<Step>("step"), Data, 1, 1)
        .thenCopyD2H(Data, Host);
    Body.thenCallback([&] { Seen.push_back(*Host.getPointer()); });
  });
  Stream Second = makeStream();
  Second.thenReplay(G);
  G = Graph();
  ASSERT_OK(Second.blockHostUntilDone());
  EXPECT_EQ(Seen, (Words{7, 7}));
}

TEST_P(Replay, UnregisteredMemoryIsRefused) {
  Words Values = {1};
  auto Pinned = must(Dev->registerHostMemory<uint32_t>(Values));
  const auto Data = allocate<uint32_t>(1);
  ASSERT_OK(
      S.thenReplay(G, [&](Stream &Body) { Body.thenCopyH2D(Pinned, Data); }));
  Pinned = {};
  EXPECT_FAILURE(S.thenReplay(G), InvalidArgument, "thenCopyH2D", "destroyed");
}

TEST_P(Replay, ErrorNamesTheLineInTheBody) {
  const auto K = load<Step>("step");
  const auto Data = upload(Words{1});
  unsigned Line = 0;
  S.thenReplay(G, [&](Stream &Body) {
    Body.thenFill(Data, 2);
    Line = (Body.thenLaunch(0, 1, K, Data, 1, 1), __LINE__);
  });
  EXPECT_FAILURE(S, InvalidArgument, "ReplayTest.cpp:" + std::to_string(Line));
  EXPECT_EQ(download(Data), Words{1});
  EXPECT_FAILURE(S.thenReplay(G), InvalidArgument, "holds no work");
}

TEST_P(Replay, BodyCannotWait) {
  const auto Data = upload(Words{1});
  const Event E = must(Dev->createEvent());
  Graph Inner;
  auto Wait = [](Stream &Body) {
    EXPECT_FAILURE(Body.blockHostUntilDone(), InvalidArgument,
                   "body of a replay");
  };
  auto Copy = [&](Stream &) {
    consumeError(Dev->synchronousCopyH2D({2U}, Data));
  };
  auto Record = [&](Stream &Body) { Body.thenRecord(E); };
  auto Nest = [&](Stream &Body) { Body.thenReplay(Inner, [](Stream &) {}); };
  EXPECT_FAILURE(S.thenReplay(G, Wait), InvalidArgument, "blockHostUntilDone");
  EXPECT_FAILURE(S.thenReplay(G, Copy), InvalidArgument, "synchronousCopyH2D");
  EXPECT_FAILURE(S.thenReplay(G, Record), InvalidArgument, "use an event");
  EXPECT_FAILURE(S.thenReplay(G, Nest), InvalidArgument, "replay a graph");
  EXPECT_OK(
      S.thenReplay(G, [](Stream &) {}).thenReplay(G).blockHostUntilDone());
}

TEST_P(Replay, BodyThatThrowsLeavesTheStreamUsable) {
  const auto Data = upload(Words{1});
  auto Throw = [&](Stream &Body) {
    Body.thenFill(Data, 2);
    throw std::runtime_error("from the body");
  };
  EXPECT_THROW(S.thenReplay(G, Throw), std::runtime_error);
  S.thenLaunch(1, 1, load<Step>("step"), Data, 1, 0);
  EXPECT_EQ(download(Data), Words{3});
}

TEST_P(Replay, WorkersCommandsKeepTheirPlace) {
  const auto K = load<Step>("step");
  const auto Data = upload(Words{0});
  for (int Round = 0; Round < 2; ++Round) {
    S.thenReplay(G, [&](Stream &Body) {
      Body.thenFill(Data, 1);
      std::thread([&] { Body.thenLaunch(1, 1, K, Data, 1, 2); }).join();
      S.thenLaunch(1, 1, K, Data, 1, 1);
    });
    EXPECT_EQ(download(Data), Words{16});
  }
}

TEST_P(Replay, NothingRunsIfThePlatformRefusesALaunch) {
  const auto K = load<Step>("step");
  const auto Data = upload(Words{1, 1});
  const auto Odd = Data.asSlice().slice(1);
  const bool IsRefused =
      llvm::errorToBool(S.thenLaunch(1, 1, K, Odd, 0, 0).takeError());
  SKIP_UNLESS(IsRefused);
  S.thenReplay(G, [&](Stream &Body) {
    Body.thenFill(Data, 2).thenLaunch(1, 1, K, Odd, 1, 0);
  });
  EXPECT_FAILURE(S, Unsupported, "thenLaunch", "alignment");
  EXPECT_FAILURE(S.thenReplay(G), Unsupported, "alignment");
  EXPECT_EQ(download(Data), (Words{1, 1}));
}

TEST_P(Replay, OrdinaryMemoryMayBePinnedAndUnpinned) {
  Words Host(1 << 16);
  const auto Data = allocate<uint32_t>(Host.size());
  RegisteredHostMemory<uint32_t> Pinned;
  for (const bool HasBody : {true, false})
    for (const bool IsPinned : {true, true, false, true, false, false}) {
      Pinned = {};
      if (IsPinned)
        Pinned = must(Dev->registerHostMemory<uint32_t>(Host));
      ++Host[0];
      if (HasBody)
        S.thenReplay(G, [&](Stream &Body) { Body.thenCopyH2D(Host, Data); });
      else
        S.thenReplay(G);
      ASSERT_OK(S.blockHostUntilDone());
      EXPECT_EQ(download(Data), Host);
    }
}

TEST_P(Replay, CallbackReadsStatisticsWhileABodyRuns) {
  std::promise<void> Began, Read;
  S.thenCallback([&] {
    Began.get_future().wait();
    EXPECT_EQ(G.getStatistics().Replays, 0U);
    Read.set_value();
  });
  EXPECT_OK(S.thenReplay(G, [&](Stream &) {
               Began.set_value();
               Read.get_future().wait();
             }).blockHostUntilDone());
}

TEST_P(Replay, GraphBelongsToItsDevice) {
  const auto Data = allocate<int>(1);
  ASSERT_OK(S.thenReplay(G, [&](Stream &Body) { Body.thenFill(Data, 1); }));
  Stream Foreign = must(getOtherDevice().createStream());
  EXPECT_FAILURE(Foreign.thenReplay(G), DeviceMismatch, "the graph");
}

TEST_P(Replay, FillChangesItsValueAndItsType) {
  const auto Wide = allocate<uint32_t>(300);
  const auto Narrow = allocate<uint8_t>(300);
  Graph G;
  for (const uint32_t Value :
       {0x01020304U, 0x05060506U, 0x0708090AU, 0U, 1U, ~0U, 0x00020002U}) {
    ASSERT_OK(
        S.thenReplay(G, [&](Stream &Body) { Body.thenFill(Wide, Value); }));
    EXPECT_EQ(download(Wide), Words(300, Value));
  }
  ASSERT_OK(S.thenReplay(G, [&](Stream &Body) { Body.thenFill(Narrow, 9); }));
  EXPECT_EQ(download(Narrow), std::vector<uint8_t>(300, 9));
  ASSERT_OK(
      S.thenReplay(G, [&](Stream &Body) { Body.thenFill(Wide, 0x0B0C0D0E); }));
  EXPECT_EQ(download(Wide), Words(300, 0x0B0C0D0E));
}

} // namespace
} // namespace streamexecutor::conformance
