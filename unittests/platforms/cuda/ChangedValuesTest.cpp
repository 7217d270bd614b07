//===- ChangedValuesTest.cpp - Argument tables and stages -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Fixture.h"

namespace streamexecutor::conformance {
namespace {

/// Each call of a long chain is made plainly on one buffer, and replayed on
/// another.
class CUDAChangedValues : public CUDATest {
protected:
  static constexpr uint32_t Count = 64, PerBlock = 32;

  void SetUp() override {
    CUDATest::SetUp();
    if (!Dev)
      return;
    K = loadStep();
    Plain = upload(*Dev, Words(Count));
    Replayed = upload(*Dev, Words(Count));
  }

  void call(Graph &G, uint32_t Blocks = 1, size_t First = 0) {
    auto Chain = [&](Stream &On, const Global<uint32_t> &Data) {
      for (uint32_t I = 0; I < Length; ++I)
        On.thenLaunch(PerBlock, Blocks, K, Data.asSlice().slice(First),
                      Count - First, Calls * Length + I);
    };
    ++Calls;
    Chain(S, Plain);
    if (WaitsFirst)
      must(S.blockHostUntilDone());
    if (getFake())
      getFake()->takeCalls();
    S.thenReplay(G, [&](Stream &Body) { Chain(Body, Replayed); });
    if (getFake())
      LastCalls = getFake()->takeCalls();
  }

  void expectSameValues() {
    ASSERT_OK(S.blockHostUntilDone());
    EXPECT_EQ(download(*Dev, Replayed), download(*Dev, Plain));
  }

  void expectCalls(const char *Name, size_t Wanted) {
    if (getFake()) {
      EXPECT_EQ(LastCalls[Name], Wanted) << Name;
    }
  }

  bool hasTables() const {
    return Driver.cuGraphAddDependencies &&
           Dev->supports(Capability::ProgrammaticDependentLaunch);
  }

  uint32_t Length = 60, Calls = 0;
  bool WaitsFirst = true;
  Step K;
  Global<uint32_t> Plain, Replayed;
  std::map<std::string, size_t> LastCalls;
};

constexpr const char *PatchCall = "cuGraphExecKernelNodeSetParams";

TEST_F(CUDAChangedValues, ATableTakesOnePatchForEachFourKiB) {
  for (const auto &[Launches, Stores] : {std::pair(60, 1), {600, 3}}) {
    Length = Launches;
    Graph G(Schedule::Inferred);
    for (int I = 0; I < 5; ++I)
      call(G);
    expectCalls(PatchCall, hasTables() ? Stores : Length);
    expectSameValues();
  }
}

TEST_F(CUDAChangedValues, AChainWithNoTableRunsInStagesOnAnIdleStream) {
  Graph G;
  for (int I = 0; I < 5; ++I)
    call(G);
  expectCalls("cuGraphLaunch", 4);
  {
    const Gate Closed(S);
    WaitsFirst = false;
    call(G);
    expectCalls("cuGraphLaunch", 1);
  }
  expectSameValues();
}

TEST_F(CUDAChangedValues, QueuedReplaysKeepTheirOwnValuesBuffersAndShapes) {
  for (const Schedule Order : {Schedule::InOrder, Schedule::Inferred}) {
    Graph G(Order);
    for (uint32_t I = 0; I < 60; ++I) {
      WaitsFirst = I % 7 < 3;
      call(G, 1 + I / 5 % 2, I / 3 % 4);
    }
    expectSameValues();
    EXPECT_EQ(G.getStatistics().Builds, 1U);
  }
}

TEST_F(CUDAChangedValues, ALentGraphHasTheLatestValues) {
  for (const Schedule Order : {Schedule::InOrder, Schedule::Inferred}) {
    Graph G(Order);
    for (int I = 0; I < 5; ++I)
      call(G);
    CUgraphExec Lent = must(cuda::getNative(G));
    call(G);
    ASSERT_OK(S.getStatus());
    ASSERT_OK(Driver.cuGraphLaunch(Lent, RawStream));
    for (uint32_t I = 0; I < Length; ++I)
      S.thenLaunch(PerBlock, 1, K, Plain, Count, Calls * Length + I);
    expectSameValues();
  }
}

} // namespace
} // namespace streamexecutor::conformance
