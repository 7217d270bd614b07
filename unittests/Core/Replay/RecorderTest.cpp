//===- RecorderTest.cpp - Whose work a body records -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Replay/Recorder.h"
#include "CAPI/Call.h"
#include "Core/ManualDevice.h"

namespace streamexecutor::conformance {
namespace {

class Recording : public ManualTest {
protected:
  /// Returns how many commands \p Body left in the script.
  size_t record(llvm::function_ref<void(Stream &)> Body) {
    detail::Queue &Target = detail::unwrap(toC(S)).getQueue();
    detail::Leftovers Released;
    Commands.begin(Target.getTimeline(), Released);
    detail::Recorder::Run Running(Target, Commands, /*Watches=*/false);
    Body(reinterpret_cast<Stream &>(Target.getBodyOwner()));
    IsWhole = !llvm::errorToBool(Running.end());
    must(Commands.end(Released));
    return Commands.getEntries().size();
  }
  size_t getQueued() { return Backend.getLane(0).Queued; }

  const Chars Data = allocate(8);
  const Kernel<Chars> K = loadAny();
  detail::ScratchPool Scratch;
  detail::Script Commands{Scratch, /*IsInOrder=*/true};
  bool IsWhole = false;
};

TEST_F(Recording, TakesTheArgumentsWorkFromAnyThread) {
  for (int Round = 0; Round < 2; ++Round)
    EXPECT_EQ(record([&](Stream &Body) {
                runOnThreads(4, [&](unsigned) {
                  for (int I = 0; I < 100; ++I)
                    Body.thenLaunch(1, 1, K, Data)
                        .thenFill(must(Body.allocate<char>(1)), 0);
                });
              }),
              800U);
  EXPECT_TRUE(IsWhole);
  EXPECT_EQ(getQueued(), 0U);
}

TEST_F(Recording, TakesTheStreamsWorkOnlyFromTheBodysThread) {
  Stream Second = makeStream();
  EXPECT_EQ(record([&](Stream &) {
              S.thenLaunch(1, 1, K, Data);
              Second.thenLaunch(1, 1, K, Data);
              runOnThreads(2, [&](unsigned) { S.thenLaunch(1, 1, K, Data); });
            }),
            1U);
  EXPECT_EQ(getQueued(), 2U);
}

TEST_F(Recording, ArgumentStandsForTheStreamAfterTheBody) {
  Stream *Kept = nullptr, Moved;
  record([&](Stream &Body) { Kept = &Body; });
  EXPECT_OK(Kept->thenFill(Data, 0).blockHostUntilDone());
  record([&](Stream &Body) { Moved = std::move(Body); });
  EXPECT_EQ(record([&](Stream &Body) { Body.thenFill(Data, 0); }), 1U);
  S = {};
  EXPECT_OK(Moved.thenLaunch(1, 1, K, Data).blockHostUntilDone());
  EXPECT_EQ(getQueued(), 2U);
}

TEST_F(Recording, AWorkerMayNotWaitEither) {
  record([](Stream &Body) {
    runOnThreads(1, [&](unsigned) {
      EXPECT_FAILURE(Body.blockHostUntilDone(), InvalidArgument,
                     "body of a replay");
    });
  });
  EXPECT_FALSE(IsWhole);
}

TEST_F(Recording, AWorkerMayNotReadWhatItHasOnlyRecorded) {
  char Host[8];
  record([&](Stream &Body) {
    runOnThreads(1, [&](unsigned) {
      EXPECT_OK(Dev.synchronousCopyD2H(Data, Host));
      Body.thenFill(Data, 1);
      EXPECT_FAILURE(Dev.synchronousCopyD2H(Data, Host), InvalidArgument,
                     "body of a replay");
    });
  });
  EXPECT_FALSE(IsWhole);
}

TEST_F(Recording, AnotherStreamWaitsForReusedScratch) {
  Graph G;
  Stream Other = makeStream();
  for (const size_t Waits : {0, 1, 2}) {
    S.thenReplay(G, [&](Stream &Body) {
      const Chars Scratch = must(Body.allocate<char>(1));
      Other.thenFill(Scratch, 0);
      Body.thenFill(Scratch, 1);
    });
    EXPECT_OK(Other.blockHostUntilDone());
    EXPECT_EQ(Backend.getLane(1).WaitsQueued, Waits);
  }
}

TEST_F(Recording, TakingAnErrorDoesNotMakeABodyWhole) {
  Graph G;
  auto Refused = [&](Stream &Body) {
    consumeError(Body.thenLaunch(0, 1, K, Data).takeError());
    Body.thenFill(Data, 0);
  };
  auto Skipped = [&](Stream &Body) {
    runOnThreads(1, [&](unsigned) { S.thenCallback(nullptr); });
    consumeError(Body.thenFill(Data, 1).takeError());
    Body.thenFill(Data, 0);
  };
  EXPECT_FAILURE(S.thenReplay(G, Refused), InvalidArgument, "none of it runs");
  EXPECT_FAILURE(S.thenReplay(G, Skipped), InvalidArgument, "none of it runs");
  EXPECT_EQ(getQueued(), 0U);
}

TEST_F(Recording, TheLastRunsMemoryMakesRoomForThisOnes) {
  for (const size_t Bytes : {600 * MiB, 600 * MiB - 1, 700 * MiB}) {
    EXPECT_EQ(record([&](Stream &Body) {
                Body.thenLaunch(1, 1, K, must(Body.allocate<char>(1)))
                    .thenLaunch(1, 1, K, must(Body.allocate<char>(Bytes)));
              }),
              2U);
  }
  EXPECT_EQ(record([&](Stream &Body) {
              Body.thenLaunch(1, 1, K, allocate(800 * MiB));
            }),
            1U);
}

TEST_F(Recording, TellsValuesFromTopology) {
  auto Run = [&](size_t Offset, bool Fills) {
    record([&](Stream &Body) {
      Body.thenLaunch(1, 1, K, Data.asSlice().slice(Offset));
      if (Fills)
        Body.thenFill(Data, 0);
    });
    const std::pair Seen(Commands.hasNewValues(), Commands.hasNewTopology());
    Commands.markLaunched();
    return Seen;
  };
  EXPECT_EQ(Run(0, true), std::pair(true, true));
  EXPECT_EQ(Run(0, true), std::pair(false, false));
  EXPECT_EQ(Run(1, true), std::pair(true, false));
  EXPECT_EQ(Run(1, false), std::pair(false, true));
}

} // namespace
} // namespace streamexecutor::conformance
