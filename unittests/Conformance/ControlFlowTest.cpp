//===- ControlFlowTest.cpp - Loops and branches ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/GraphFixture.h"

namespace streamexecutor::conformance {
namespace {

class ControlFlowFixture : public RunningGraphFixture {
protected:
  static GlobalDeviceMemorySlice<int> asFlag(const Slice &Data) {
    return must(Data.slice(0, 1).viewAs<int>());
  }

  /// A loop that counts its rounds down in \p Counter.
  Stream &repeat(Stream &On, const Slice &Counter, unsigned Rounds,
                 BodyRef Work) const {
    return On.thenFill(Counter, makeCountdown(Rounds))
        .thenWhile(asFlag(Counter), [&](Stream &Round) {
          Work(Round);
          step(Round, Counter, 1);
        });
  }

  /// Runs \p Work as it is, and in a replay of each schedule. Each time, C
  /// starts from zero and must come to \p Wanted.
  void expectEachWay(uint32_t Wanted, BodyRef Work) {
    Work(S.thenFill(C, 0));
    EXPECT_EQ(readFirst(C), Wanted) << "outside a replay";
    for (const Schedule Order : BothSchedules) {
      G = Graph(Order);
      for (const BodyRef Body : {Work, Work, BodyRef()}) {
        S.thenFill(C, 0).thenReplay(G, Body);
        EXPECT_EQ(readFirst(C), Wanted);
      }
    }
  }

  void nest(Stream &On, unsigned Depth) const {
    if (Depth)
      On.thenIf(asFlag(A), [&](Stream &Then) { nest(Then, Depth - 1); });
    else
      step(On, C, 1);
  }
};

SE_CONFORMANCE_SUITE(ControlFlow, ControlFlowFixture);
SE_CONFORMANCE_SUITE(ControlFlowCheck, GraphFixture);

TEST_P(ControlFlow, ALoopTestsItsFlagBeforeEachRound) {
  uint32_t Wanted = 0;
  for (unsigned Rounds = 0; Rounds < 4; ++Rounds, Wanted = Wanted * 3 + 1)
    expectEachWay(Wanted * 3 + 2, [&](Stream &On) {
      repeat(On, A, Rounds, [&](Stream &Round) { step(Round, C, 1); });
      step(On, C, 2);
    });
}

TEST_P(ControlFlow, ABranchRunsOnceIfAnyBitIsSet) {
  for (const uint32_t Flag : {0U, 1U, 0x100U, 0x80000000U})
    expectEachWay(Flag ? 5 : 2, [&](Stream &On) {
      On.thenFill(A, Flag).thenIf(asFlag(A),
                                  [&](Stream &Then) { step(Then, C, 1); });
      step(On, C, 2);
    });
}

TEST_P(ControlFlow, LoopsAndBranchesNest) {
  // The branch is taken in each of the outer rounds but the last.
  expectEachWay(3280, [&](Stream &On) {
    On.thenFill(A, makeCountdown(3)).thenWhile(asFlag(A), [&](Stream &Outer) {
      repeat(Outer, B, 2, [&](Stream &Inner) { step(Inner, C, 1); });
      step(Outer, A, 1).thenIf(asFlag(A), [&](Stream &Then) {
        step(Then, C, 1);
      });
    });
  });
}

TEST_P(ControlFlow, AnEmptyBodyDoesNothing) {
  expectEachWay(1, [&](Stream &On) {
    On.thenFill(A, 1).thenIf(asFlag(A), [](Stream &) {});
    On.thenFill(A, 0).thenWhile(asFlag(A), [](Stream &) {});
    step(On, C, 1);
  });
}

TEST_P(ControlFlow, TheBodyIsCalledOnceHoweverOftenItRuns) {
  for (const unsigned Rounds : {0, 3}) {
    unsigned Calls = 0;
    auto Loop = [&](Stream &On) {
      repeat(On, A, Rounds, [&](Stream &) { ++Calls; });
    };
    Loop(S);
    ASSERT_OK(S.thenReplay(G, Loop).thenReplay(G).blockHostUntilDone());
    EXPECT_EQ(Calls, 2U);
  }
}

TEST_P(ControlFlow, CallbacksAndHostCopiesRunInEachRound) {
  auto Host = must(Dev->allocateHostMemory<uint32_t>(1));
  expectEachWay(3, [&](Stream &On) {
    repeat(On, A, 3, [&](Stream &Round) {
      Round.thenCopyD2H(C, Host, 1)
          .thenCallback([&] { ++*Host.getPointer(); })
          .thenCopyH2D(Host, C, 1);
    });
  });
}

TEST_P(ControlFlow, WorkOnTheOuterStreamJoinsTheInnermostBody) {
  expectEachWay(4, [&](Stream &On) {
    repeat(On, A, 2, [&](Stream &) { step(S, C, 1); });
  });
}

TEST_P(ControlFlow, AnotherThreadsWorkNeverStraysIntoABranch) {
  auto StepOnAThread = [&](Stream &Body) {
    std::thread([&] { step(Body, C, 1); }).join();
  };
  EXPECT_FAILURE(S.thenReplay(G,
                              [&](Stream &Body) {
                                Body.thenIf(asFlag(A), [&](Stream &) {
                                  StepOnAThread(Body);
                                });
                              }),
                 InvalidArgument, "another thread is recording");
  S.thenReplay(G, [&](Stream &Body) {
    StepOnAThread(Body.thenIf(asFlag(A), [](Stream &) {}));
  });
  EXPECT_EQ(readFirst(C), 1U);
}

TEST_P(ControlFlow, AReplayWithNoBodyReadsTheFlagAfresh) {
  ASSERT_OK(S.thenReplay(G, [&](Stream &Body) {
    Body.thenWhile(asFlag(A),
                   [&](Stream &Round) { step(step(Round, A, 1), C, 1); });
  }));
  for (const unsigned Rounds : {2, 0, 1})
    S.thenFill(A, makeCountdown(Rounds)).thenReplay(G);
  EXPECT_EQ(readFirst(C), 13U);
}

TEST_P(ControlFlow, ValuesFlagsAndKindsMayChangeBetweenCalls) {
  auto Run = [&](const Slice &Flag, uint32_t Value, bool Repeats) {
    auto Work = [&](Stream &Round) { step(step(Round, Flag, 1), C, Value); };
    S.thenFill(A, 0).thenFill(B, 0).thenFill(C, 0);
    S.thenFill(Flag, makeCountdown(2)).thenReplay(G, [&](Stream &Body) {
      Repeats ? Body.thenWhile(asFlag(Flag), Work)
              : Body.thenIf(asFlag(Flag), Work);
    });
    return readFirst(C);
  };
  EXPECT_EQ(Run(A, 1, true), 4U);
  const GraphStatistics First = G.getStatistics();
  EXPECT_EQ(Run(A, 1, true), 4U);
  EXPECT_EQ(G.getStatistics().Builds, First.Builds);
  EXPECT_EQ(G.getStatistics().PatchedNodes, First.PatchedNodes);
  EXPECT_EQ(Run(A, 2, true), 8U);
  EXPECT_EQ(Run(B, 2, true), 8U);
  EXPECT_EQ(Run(B, 2, false), 2U);
  EXPECT_EQ(Run(A, 3, true), 12U);
}

TEST_P(ControlFlow, ACommandMayMoveOutOfABodyBetweenCalls) {
  for (const bool IsInside : {true, false, true}) {
    S.thenFill(C, 0).thenReplay(G, [&](Stream &Body) {
      Body.thenIf(asFlag(A), [&](Stream &Then) {
        step(Then, C, 1);
        if (IsInside)
          step(Then, C, 2);
      });
      if (!IsInside)
        step(Body, C, 2);
    });
    EXPECT_EQ(readFirst(C), IsInside ? 0U : 2U);
  }
}

TEST_P(ControlFlow, NestingStopsAtSixtyFourLevels) {
  S.thenFill(A, 1).thenReplay(G, [&](Stream &Body) { nest(Body, 64); });
  EXPECT_EQ(readFirst(C), 1U);
  EXPECT_FAILURE(S.thenReplay(G, [&](Stream &Body) { nest(Body, 65); }),
                 InvalidArgument, "thenIf", "64");
  nest(S, 65);
  EXPECT_FAILURE(S, InvalidArgument, "thenIf", "64");
  EXPECT_EQ(readFirst(C), 1U);
}

TEST_P(ControlFlow, NothingRunsIfACommandInsideIsRefused) {
  auto Refused = [&](Stream &Then) {
    step(Then, C, 1).thenLaunch(0, 1, StepKernel, C, 1, 1);
  };
  // It makes no difference whether the branch would have been taken.
  for (const uint32_t Flag : {0, 1}) {
    S.thenFill(A, Flag).thenReplay(
        G, [&](Stream &Body) { step(Body, C, 1).thenIf(asFlag(A), Refused); });
    EXPECT_FAILURE(S, InvalidArgument, "thenLaunch", "no threads");
    EXPECT_FAILURE(S.thenReplay(G), InvalidArgument, "holds no work");
    EXPECT_FAILURE(S.thenIf(asFlag(A), Refused), InvalidArgument, "no threads");
    EXPECT_EQ(readFirst(C), 0U);
  }
}

TEST_P(ControlFlow, ABodyCannotWaitOrReplay) {
  EXPECT_FAILURE(
      S.thenIf(asFlag(A),
               [](Stream &Then) { consumeError(Then.blockHostUntilDone()); }),
      InvalidArgument, "blockHostUntilDone");
  EXPECT_FAILURE(
      S.thenWhile(asFlag(A),
                  [&](Stream &Round) { Round.thenReplay(G, [](Stream &) {}); }),
      InvalidArgument, "replay a graph");
}

TEST_P(ControlFlow, ABodyThatThrowsLeavesTheStreamUsable) {
  auto Loop = [&](Stream &On) {
    repeat(On, A, 2, [&](Stream &Round) {
      step(Round, C, 7);
      throw std::runtime_error("from the round");
    });
  };
  EXPECT_THROW(Loop(S), std::runtime_error);
  EXPECT_THROW(S.thenReplay(G, Loop), std::runtime_error);
  EXPECT_EQ(readFirst(C), 0U);
  expectEachWay(4, [&](Stream &On) {
    repeat(On, A, 2, [&](Stream &Round) { step(Round, C, 1); });
  });
}

TEST_P(ControlFlow, HalfOfABranchNeverRunsIfItsExceptionIsCaught) {
  S.thenFill(A, 1).thenReplay(G, [&](Stream &Body) {
    EXPECT_THROW(Body.thenIf(asFlag(A),
                             [&](Stream &Then) {
                               step(Then, C, 7);
                               throw std::runtime_error("from the branch");
                             }),
                 std::runtime_error);
  });
  consumeError(S.takeError());
  EXPECT_EQ(readFirst(C), 0U);
}

TEST_P(ControlFlowCheck, TheFlagIsOneIntOfTheStreamsDevice) {
  const auto Two = upload<int>({0, 0});
  const auto Far = must(getOtherDevice().allocateDeviceMemory<int>(1));
  auto Idle = [](Stream &) {};
  EXPECT_FAILURE(S.thenWhile(Two, Idle), InvalidArgument, "thenWhile", "flag");
  EXPECT_FAILURE(S.thenIf(Two.asSlice().slice(0, 0), Idle), InvalidArgument,
                 "thenIf", "flag");
  EXPECT_FAILURE(S.thenIf(Global<int>(), Idle), InvalidArgument, "thenIf");
  EXPECT_FAILURE(S.thenIf(Two.asSlice().slice(2, 1), Idle), InvalidArgument,
                 "thenIf");
  EXPECT_FAILURE(S.thenWhile(Far, Idle), DeviceMismatch, "thenWhile", "flag");
  EXPECT_FAILURE(S.thenReplay(G, [&](Stream &Body) { Body.thenIf(Far, Idle); }),
                 DeviceMismatch, "thenIf", "flag");
  EXPECT_FAILURE(S.thenIf(Two.asSlice().slice(1), nullptr), InvalidArgument,
                 "thenIf", "body");
  EXPECT_OK(S.thenWhile(Two.asSlice().slice(1), Idle).blockHostUntilDone());
}

TEST_P(ControlFlowCheck, ABranchReadsItsFlagAndUsesWhatItsBodyUses) {
  const auto Flag = upload<int>({0});
  const Slice Apart = allocate<uint32_t>(1);
  auto GetPathAround = [&](BodyRef Other) {
    infer([&](Stream &Body) {
      Other(Body);
      Body.thenIf(Flag, [&](Stream &Then) {
        Then.thenIf(Flag, [&](Stream &Inner) { blend(Inner, B, A); });
      });
      Other(Body);
    });
    return getLongestPath();
  };
  EXPECT_EQ(GetPathAround([&](Stream &Body) { Body.thenFill(Apart, 1); }), 3U);
  EXPECT_EQ(GetPathAround([&](Stream &Body) { blend(Body, C, A); }), 3U);
  EXPECT_EQ(GetPathAround([&](Stream &Body) { blend(Body, C, B); }), 5U);
  EXPECT_EQ(GetPathAround([&](Stream &Body) { Body.thenFill(A, 1); }), 5U);
  EXPECT_EQ(GetPathAround([&](Stream &Body) { Body.thenFill(Flag, 0); }), 5U);
}

TEST_P(ControlFlowCheck, ALoopCountsAsOneMoreThanItsBodysLongestPath) {
  const auto Flag = upload<int>({0});
  auto Work = [&](Stream &Body) {
    Body.thenFill(A, 1).thenWhile(Flag, [&](Stream &Round) {
      step(step(step(Round, A, 1), B, 1), B, 1);
    });
  };
  infer(Work);
  EXPECT_EQ(getLongestPath(), 4U);
  G = Graph();
  infer(Work);
  EXPECT_EQ(getLongestPath(), 5U);
}

TEST_P(ControlFlowCheck, AnUnknownCommandMakesItsLoopUnknown) {
  const auto Flag = upload<int>({0});
  infer([&](Stream &Body) {
    Body.thenFill(A, 1)
        .thenWhile(Flag, [](Stream &Round) { Round.thenCallback([] {}); })
        .thenFill(B, 1);
  });
  EXPECT_EQ(getLongestPath(), 4U);
}

TEST_P(ControlFlowCheck, ADryRunHasNoRounds) {
  SKIP_UNLESS(!runsWork());
  const auto Flag = upload<int>({1});
  unsigned Calls = 0;
  auto Forever = [&](Stream &On) {
    On.thenWhile(Flag, [&](Stream &Round) {
      ++Calls;
      Round.thenCallback([] { ADD_FAILURE() << "a round was run"; });
    });
  };
  Forever(S);
  EXPECT_OK(S.thenReplay(G, Forever).blockHostUntilDone());
  EXPECT_EQ(Calls, 2U);
}

} // namespace
} // namespace streamexecutor::conformance
