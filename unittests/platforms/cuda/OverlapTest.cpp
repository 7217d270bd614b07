//===- OverlapTest.cpp - Kernels that start early -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Fixture.h"

namespace streamexecutor::conformance {
namespace {

class CUDAOverlap : public CUDATest {
protected:
  void SetUp() override {
    CUDATest::SetUp();
    if (!Dev)
      return;
    if (!Dev->supports(Capability::ProgrammaticDependentLaunch))
      GTEST_SKIP() << "it needs programmatic launch";
    Data = upload(*Dev, Words{0});
  }

  void stepFiveTimes(Stream &On, const Step &K,
                     const LaunchConfig &Shape = {1, 1}) const {
    for (int I = 0; I < 5; ++I)
      On.thenLaunch(Shape, K, Data, 1, 1);
  }

  /// Checks what \p Work, which steps five times, leaves. On the fake, it also
  /// checks how many kernels were let start early.
  void expect(size_t Overlaps, llvm::function_ref<void()> Work) {
    if (getFake())
      getFake()->takeOverlaps();
    S.thenFill(Data, 0);
    Work();
    ASSERT_OK(S.blockHostUntilDone());
    EXPECT_EQ(download(*Dev, Data), Words{121});
    if (getFake()) {
      EXPECT_EQ(getFake()->takeOverlaps(), Overlaps);
    }
  }

  /// A kernel that waits under \p Guard, which may ask whether its argument is
  /// set.
  Kernel<uint32_t> loadWaiting(const std::string &Guard) const {
    const std::string Code = R"(
.entry k(.param .u32 waits) {
  .reg .u32 %waits; .reg .pred %does;
  ld.param.u32 %waits, [waits];
  setp.ne.u32 %does, %waits, 0;
)" + Guard + " griddepcontrol.wait; }";
    return must(must(Dev->loadModule(makePTX(Code, "sm_90", "7.8")))
                    .getKernel<Kernel<uint32_t>>("k"));
  }

  static size_t ifEdgesOverlap(size_t Count) {
    return Driver.cuGraphAddDependencies ? Count : 0;
  }

  const LaunchConfig Early =
      LaunchConfig(1, 1).setProgrammaticDependentLaunch();
  Global<uint32_t> Data;
};

TEST_F(CUDAOverlap, PlainLaunchesOverlapOnlyWithTheOption) {
  expect(0, [&] { stepFiveTimes(S, loadStep()); });
  expect(5, [&] { stepFiveTimes(S, loadStep(true)); });
}

TEST_F(CUDAOverlap, LargeAndCooperativeGridsGoInOrder) {
  const Step K = loadStep(true);
  expect(0, [&] { stepFiveTimes(S, K, {1, 4096}); });
  expect(0, [&] { stepFiveTimes(S, K, LaunchConfig(1, 1).setCooperative()); });
}

TEST_F(CUDAOverlap, OnlyAnInferredGraphOverlapsUnasked) {
  const Step K = loadStep();
  auto Replay = [&](Schedule Order) {
    Graph G(Order);
    S.thenReplay(G, [&](Stream &Body) { stepFiveTimes(Body, K); });
  };
  expect(0, [&] { Replay(Schedule::InOrder); });
  expect(ifEdgesOverlap(4), [&] { Replay(Schedule::Inferred); });
}

TEST_F(CUDAOverlap, AGridThatGrowsStopsOverlapping) {
  const Step K = loadStep();
  Graph G(Schedule::Inferred);
  auto Replay = [&](unsigned Blocks) {
    S.thenReplay(G, [&](Stream &Body) { stepFiveTimes(Body, K, {1, Blocks}); });
  };
  expect(ifEdgesOverlap(4), [&] { Replay(1); });
  expect(0, [&] { Replay(4096); });
  EXPECT_EQ(G.getStatistics().Builds, 1 + ifEdgesOverlap(1));
}

TEST_F(CUDAOverlap, AKernelThatMayNotWaitEndsItOnItsStream) {
  const auto Loose = loadWaiting("@%does");
  expect(1, [&] {
    S.thenLaunch(Early, Loose, 0);
    stepFiveTimes(S, loadStep(true));
  });
}

TEST_F(CUDAOverlap, WaitingForSuchAKernelIsNotEnough) {
  const auto Loose = loadWaiting("@%does"), Strict = loadWaiting("");
  const Step K = loadStep(true);
  Graph G;
  // Each of these two starts early, and all steps but the first.
  expect(ifEdgesOverlap(6), [&] {
    S.thenReplay(G, [&](Stream &Body) {
      Body.thenLaunch(1, 1, Strict, 0)
          .thenLaunch(Early, Loose, 0)
          .thenLaunch(Early, Strict, 0);
      stepFiveTimes(Body, K);
    });
  });
}

TEST_F(CUDAOverlap, AKernelWithNoWaitNeverRaces) {
  // It lets its successor start, and writes its zero 200 microseconds later.
  const auto Late = must(must(Dev->loadModule(makePTX(R"(
.entry late(.param .u64 data) {
  .reg .u64 %at, %now, %end; .reg .pred %early;
  griddepcontrol.launch_dependents;
  mov.u64 %end, %globaltimer;
  add.u64 %end, %end, 200000;
spin:
  mov.u64 %now, %globaltimer;
  setp.lt.u64 %early, %now, %end;
  @%early bra spin;
  ld.param.u64 %at, [data];
  st.u32 [%at], 0;
})",
                                                      "sm_90", "7.8")))
                             .getKernel<Locate>("late"));
  const Step K = loadStep();
  auto Work = [&](Stream &On) {
    On.thenLaunch(1, 1, Late, Data);
    stepFiveTimes(On, K, Early);
  };
  Graph InOrder, Inferred(Schedule::Inferred);
  expect(0, [&] { Work(S); });
  expect(0, [&] { S.thenReplay(InOrder, Work); });
  expect(ifEdgesOverlap(5), [&] { S.thenReplay(Inferred, Work); });
}

constexpr const char *AddAmount = R"(
.visible .const .u32 amount = 1;
.entry add(.param .u64 data, .param .u32 unused) {
  .reg .u64 %at; .reg .u32 %old, %amount;
  ld.param.u64 %at, [data];
  ld.const.u32 %amount, [amount];
  ld.u32 %old, [%at];
  add.u32 %old, %old, %amount;
  st.u32 [%at], %old;
})";

TEST_F(CUDAOverlap, AKernelsOtherFormNeverReadsAStaleVariable) {
  SKIP_ON_FAKE();
  // The changes make the in-order graph read its arguments from a table.
  for (const Schedule Order : {Schedule::InOrder, Schedule::Inferred}) {
    const Module M = must(
        Dev->loadModule(makePTX(AddAmount),
                        LoadOptions().setOverlap(Order == Schedule::InOrder)));
    const auto Add =
        must(M.getKernel<Kernel<Global<uint32_t>, uint32_t>>("add"));
    Graph G(Order);
    for (uint32_t Call = 0; Call < 5; ++Call)
      S.thenReplay(G, [&](Stream &Body) {
        for (int I = 0; I < 20; ++I)
          Body.thenLaunch(1, 1, Add, Data, Call);
      });
    S.thenFill(must(M.getVariable<uint32_t>("amount")), 10).thenFill(Data, 0);
    ASSERT_OK(S.thenReplay(G).blockHostUntilDone());
    EXPECT_EQ(download(*Dev, Data), Words{200});
  }
}

TEST_F(CUDAOverlap, AVariableInsideAKernelHasOneCopy) {
  SKIP_ON_FAKE();
  const auto Count = must(must(Dev->loadModule(makePTX(R"(
.entry count(.param .u64 data) {
  .global .u32 calls;
  .reg .u64 %at; .reg .u32 %before;
  ld.param.u64 %at, [data];
  atom.global.add.u32 %before, [calls], 1;
  st.u32 [%at], %before;
})")))
                              .getKernel<Locate>("count"));
  Graph G(Schedule::Inferred);
  S.thenLaunch(1, 1, Count, Data).thenReplay(G, [&](Stream &Body) {
    Body.thenLaunch(1, 1, Count, Data).thenLaunch(1, 1, Count, Data);
  });
  ASSERT_OK(S.blockHostUntilDone());
  EXPECT_EQ(download(*Dev, Data), Words{2});
}

TEST_F(CUDAOverlap, AFirstReplayDoesNotWaitBehindACallback) {
  const Step K = loadStep();
  Stream Other = must(Dev->createStream());
  Graph G(Schedule::Inferred);
  expect(0, [&] {
    const Gate Closed(Other);
    S.thenReplay(G, [&](Stream &Body) { stepFiveTimes(Body, K); });
  });
}

} // namespace
} // namespace streamexecutor::conformance
