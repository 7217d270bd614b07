//===- ScratchTest.cpp - Memory that a body allocates ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/GraphFixture.h"

#include <thread>

namespace streamexecutor::conformance {
namespace {

class ScratchFixture : public RunningGraphFixture {
protected:
  static constexpr size_t MiB = 1 << 20;

  /// Only its first word is set, so a large one costs no time.
  static Slice makeTemporary(Stream &On, size_t Bytes, uint32_t Value) {
    Slice Made = must(On.allocate<uint32_t>(Bytes / 4));
    On.thenFill(Made.slice(0, 1), Value);
    return Made;
  }

  /// Sets A[I] to I + 1 for each I below \p Count, each through a temporary.
  void useInTurn(Stream &On, unsigned Count, size_t Bytes) const {
    for (unsigned I = 0; I < Count; ++I)
      On.thenCopyD2D(makeTemporary(On, Bytes, I + 1), A.slice(I, 1), 1);
  }

  /// Replays that, checks its values, and gives the size of its scratch.
  size_t replayInTurn(Graph &Of, unsigned Count, size_t Bytes) {
    S.thenFill(A, 0).thenReplay(
        Of, [&](Stream &Body) { useInTurn(Body, Count, Bytes); });
    expectCounted(Count);
    return Of.getStatistics().ScratchBytes;
  }

  void expectCounted(unsigned Count) {
    must(S.blockHostUntilDone());
    EXPECT_EQ(download(A.slice(0, Count)), makeSequence<uint32_t>(Count, 1));
  }
};

SE_CONFORMANCE_SUITE(Scratch, ScratchFixture);

TEST_P(Scratch, InOrderWhatIsDroppedIsReusedAtOnce) {
  G = Graph();
  EXPECT_EQ(replayInTurn(G, 8, MiB), MiB);
}

TEST_P(Scratch, WhatIsFreedByAddressIsReused) {
  G = Graph();
  for (int Round = 0; Round < 2; ++Round) {
    S.thenFill(A, 0).thenReplay(G, [&](Stream &Body) {
      for (uint32_t I = 0; I < 8; ++I) {
        void *Address = must(Body.allocateBytes(MiB));
        const DevicePointer Word(static_cast<uint32_t *>(Address), 1);
        Body.thenFill(Word, I + 1).thenCopyD2D(Word, A.slice(I, 1));
        must(Body.deallocate(Address));
      }
    });
    expectCounted(8);
    EXPECT_EQ(G.getStatistics().ScratchBytes, MiB);
  }
}

TEST_P(Scratch, SmallTemporariesKeepCommandsIndependent) {
  EXPECT_GE(replayInTurn(G, 8, MiB), 8 * MiB);
  EXPECT_EQ(getLongestPath(), 2U);
}

TEST_P(Scratch, IndependenceCostsAtMostEightMiB) {
  EXPECT_LE(replayInTurn(G, 64, MiB), 9 * MiB);
  EXPECT_GT(getLongestPath(), 2U);
  EXPECT_LT(getLongestPath(), 64U);
}

TEST_P(Scratch, LargeTemporariesInTurnDoNotAddUp) {
  for (const Schedule Order : BothSchedules) {
    G = Graph(Order);
    S = makeStream();
    for (int Round = 0; Round < 3; ++Round)
      EXPECT_LE(replayInTurn(G, 32, 16 * MiB), 48 * MiB);
    EXPECT_LE(S.getCacheStatistics().PeakBytesHeld, 48 * MiB);
  }
}

TEST_P(Scratch, ReuseIsADependency) {
  EXPECT_LT(replayInTurn(G, 3, 16 * MiB), 48 * MiB);
  EXPECT_GE(getLongestPath(), 4U);
}

TEST_P(Scratch, AnUnchangedBodyIsNeitherPatchedNorBuiltAgain) {
  for (const Schedule Order : BothSchedules) {
    G = Graph(Order);
    auto Work = [&](Stream &Body) {
      const Slice Held = makeTemporary(Body, 3 * MiB, 1);
      for (const size_t Bytes : {MiB, 5 * MiB, size_t(256), 4 * MiB})
        useInTurn(Body, 3, Bytes);
      blend(Body, B, Held);
    };
    infer(Work);
    const size_t Bytes = G.getStatistics().ScratchBytes;
    for (int Round = 0; Round < 3; ++Round)
      infer(Work);
    EXPECT_EQ(G.getStatistics().Builds,
              size_t(Dev->supports(Capability::Graphs)));
    EXPECT_EQ(G.getStatistics().PatchedNodes, 0U);
    EXPECT_EQ(G.getStatistics().ScratchBytes, Bytes);
  }
}

TEST_P(Scratch, ASliceKeepsItsMemoryFromReuse) {
  G = Graph();
  infer([&](Stream &Body) {
    const Slice Word = makeTemporary(Body, MiB, 7).slice(0, 1);
    useInTurn(Body, 2, MiB);
    blend(Body, B, Word);
  });
  EXPECT_EQ(readFirst(B), 7U);
}

TEST_P(Scratch, WhatALoopDropsButDidNotAllocateServesEachRound) {
  auto Loop = [&](Stream &On) {
    Slice Outer = makeTemporary(On, 16 * MiB, 7);
    On.thenFill(B, 0).thenFill(C, makeCountdown(2));
    On.thenWhile(must(C.slice(0, 1).viewAs<int>()), [&](Stream &Round) {
      blend(Round, B, std::exchange(Outer, {}));
      useInTurn(Round, 3, 16 * MiB);
      step(Round, C, 1);
    });
  };
  Loop(S);
  EXPECT_EQ(readFirst(B), 42U);
  for (const Schedule Order : BothSchedules) {
    G = Graph(Order);
    for (int Round = 0; Round < 2; ++Round) {
      S.thenReplay(G, Loop);
      EXPECT_EQ(readFirst(B), 42U);
    }
    EXPECT_LE(G.getStatistics().ScratchBytes, 48 * MiB);
  }
}

TEST_P(Scratch, ABufferThatOutlivesItsBodyIsNotReused) {
  for (const Schedule Order : BothSchedules) {
    G = Graph(Order);
    std::vector<Slice> Results;
    for (uint32_t I = 0; I < 4; ++I)
      S.thenReplay(G, [&](Stream &Body) {
        useInTurn(Body, 3, 5 * MiB);
        Results.push_back(makeTemporary(Body, 5 * MiB, 100 + I));
        useInTurn(Body, 3, 5 * MiB);
      });
    G = Graph();
    useInTurn(S, 3, 5 * MiB);
    for (uint32_t I = 0; I < 4; ++I)
      EXPECT_EQ(readFirst(Results[I]), 100 + I);
  }
}

TEST_P(Scratch, AResultKeepsItsContentsThroughAReplayWithNoBody) {
  for (const Schedule Order : BothSchedules) {
    G = Graph(Order);
    Slice Results[2];
    auto Work = [&](Stream &Body) {
      for (Slice &Result : Results) {
        Result = {};
        useInTurn(Body, 2, 16 * MiB);
        Result = must(Body.allocate<uint32_t>(2 * MiB));
        step(Body, Result, 1);
      }
    };
    for (int Round = 0; Round < 2; ++Round) {
      const Edges AsRecorded = infer(Work);
      S.thenFill(Results[0].slice(0, 1), 10)
          .thenFill(Results[1].slice(0, 1), 20);
      S.thenFill(A, 0).thenReplay(G).thenReplay(G);
      expectCounted(2);
      EXPECT_EQ(readFirst(Results[0]), 94U);
      EXPECT_EQ(readFirst(Results[1]), 184U);
      // The first run cannot know what is a result, so its own are copied.
      EXPECT_EQ(getEdges(G) != AsRecorded, Round == 0);
    }
  }
}

TEST_P(Scratch, AnotherStreamsUseOfAResultFollowsTheTemporaryBeforeIt) {
  G = Graph();
  Stream Other = makeStream();
  Slice Result;
  expectToFollow(S, Other, [&] {
    S.thenReplay(G, [&](Stream &Body) {
      useInTurn(Body, 1, MiB);
      Result = must(Body.allocate<uint32_t>(MiB / 4));
    });
    Other.thenFill(Result, 7);
  });
  expectCounted(1);
  EXPECT_EQ(readFirst(Result), 7U);
}

TEST_P(Scratch, AResultInAThirdStreamsMemoryFollowsTheTemporaryBeforeIt) {
  G = Graph();
  replayInTurn(G, 1, MiB);
  Stream Replaying = makeStream(), Other = makeStream();
  Slice Result;
  // The host itself waits for this replay, so it could not open a gate.
  Replaying.thenCallback([] { std::this_thread::sleep_for(TimeToOvertake); })
      .thenReplay(G, [&](Stream &Body) {
        useInTurn(Body, 1, MiB);
        Result = must(Body.allocate<uint32_t>(MiB / 4));
      });
  EXPECT_EQ(G.getStatistics().ScratchBytes, MiB);
  ASSERT_OK(Other.thenFill(Result, 7).blockHostUntilDone());
  ASSERT_OK(Replaying.blockHostUntilDone());
  expectCounted(1);
  EXPECT_EQ(readFirst(Result), 7U);
}

TEST_P(Scratch, AReplayFollowsAnotherStreamsUseOfWhatWasDropped) {
  G = Graph();
  Graph Second(Schedule::InOrder, G);
  replayInTurn(G, 1, MiB);
  Slice Result;
  S.thenReplay(Second,
               [&](Stream &Body) { Result = makeTemporary(Body, MiB, 7); });
  ASSERT_OK(S.blockHostUntilDone());

  Stream Other = makeStream();
  expectToFollow(Other, S, [&] {
    blend(Other, B, std::exchange(Result, {}));
    S.thenReplay(G);
  });
  ASSERT_OK(Other.blockHostUntilDone());
  EXPECT_EQ(readFirst(B), 7U);
}

TEST_P(Scratch, AnAddressStandsForNoMoreThanWasAskedFor) {
  G = Graph();
  EXPECT_FAILURE(
      S.thenReplay(G,
                   [&](Stream &Body) {
                     must(Body.deallocate(must(Body.allocateBytes(1024))));
                     void *Address = must(Body.allocateBytes(512));
                     Body.thenFill(
                         DevicePointer(static_cast<uint32_t *>(Address), 256),
                         1);
                     must(Body.deallocate(Address));
                   }),
      InvalidArgument, "ends after 512");
}

TEST_P(Scratch, OneCallsResultMayBeTheNextCallsInput) {
  for (const Schedule Order : BothSchedules) {
    G = Graph(Order);
    S = makeStream();
    Slice State = makeTemporary(S, 5 * MiB, 1);
    for (int Round = 0; Round < 12; ++Round) {
      S.thenReplay(G, [&](Stream &Body) {
        Slice Next = makeTemporary(Body, 5 * MiB, 1);
        blend(Body, Next, State);
        State = std::move(Next);
        useInTurn(Body, 1, 5 * MiB);
      });
      must(S.blockHostUntilDone());
    }
    EXPECT_EQ(readFirst(State), 61U);
    EXPECT_LE(S.getCacheStatistics().PeakBytesInUse, 25 * MiB);
  }
}

TEST_P(Scratch, AResizedScratchDoesNotHoldBothSizes) {
  for (const Schedule Order : BothSchedules) {
    G = Graph(Order);
    S = makeStream();
    for (const size_t Bytes : {24 * MiB, 32 * MiB, 40 * MiB, 36 * MiB}) {
      EXPECT_LE(replayInTurn(G, 1, Bytes), 40 * MiB);
      EXPECT_LE(S.getCacheStatistics().PeakBytesInUse, 40 * MiB);
    }
  }
}

TEST_P(Scratch, GoesBackWhenItIsNoLongerUsed) {
  EXPECT_GE(replayInTurn(G, 1, 16 * MiB), 16 * MiB);
  EXPECT_EQ(replayInTurn(G, 0, 0), 0U);
  replayInTurn(G, 1, 16 * MiB);
  G = Graph();
  ASSERT_OK(S.blockHostUntilDone());
  EXPECT_EQ(S.getCacheStatistics().BytesInUse, 0U);
}

TEST_P(Scratch, GraphsMayShareIt) {
  Graph Second(Schedule::InOrder, G), Third(Schedule::Inferred, Second);
  for (Graph *Each : {&G, &Second, &Third, &G})
    EXPECT_EQ(replayInTurn(*Each, 1, 16 * MiB), 16 * MiB);
  EXPECT_LT(S.getCacheStatistics().PeakBytesInUse, 32 * MiB);

  G = Graph();
  S.thenFill(A, 0).thenReplay(Second);
  expectCounted(1);
}

TEST_P(Scratch, GraphsThatShareItRunOneAfterAnother) {
  Graph Second(Schedule::Inferred, G);
  Stream Other = makeStream();
  expectToFollow(S, Other, [&] {
    S.thenReplay(G, [&](Stream &Body) {
      blend(Body, B, makeTemporary(Body, 16 * MiB, 1));
    });
    Other.thenReplay(Second, [&](Stream &Body) {
      blend(Body, B, makeTemporary(Body, 16 * MiB, 2));
    });
  });
  EXPECT_EQ(readFirst(B), 7U);
}

TEST_P(Scratch, AGraphWhoseTemporaryIsNowHeldNeedsItsBodyAgain) {
  G = Graph();
  Graph Second(Schedule::InOrder, G);
  replayInTurn(G, 1, MiB);
  Slice Kept;
  S.thenReplay(Second,
               [&](Stream &Body) { Kept = makeTemporary(Body, MiB, 7); });
  EXPECT_FAILURE(S.thenFill(A, 0).thenReplay(G), InvalidArgument, "thenReplay",
                 "body");
  EXPECT_EQ(readFirst(A), 0U);
  EXPECT_EQ(readFirst(Kept), 7U);

  replayInTurn(G, 1, MiB);
  S.thenReplay(G);
  EXPECT_EQ(readFirst(Kept), 7U);
}

} // namespace
} // namespace streamexecutor::conformance
