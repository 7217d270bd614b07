//===- GraphFixture.h - What tests of a replay's order share ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_CONFORMANCE_GRAPHFIXTURE_H
#define STREAMEXECUTOR_UNITTESTS_CONFORMANCE_GRAPHFIXTURE_H

#include "Conformance/Fixture.h"

#include <set>

namespace streamexecutor::conformance {

/// Each pair is the index of a command, and of one that must follow it.
using Edges = std::set<std::pair<unsigned, unsigned>>;
using BodyRef = llvm::function_ref<void(Stream &)>;

inline constexpr Schedule BothSchedules[] = {Schedule::InOrder,
                                             Schedule::Inferred};

inline llvm::SmallVector<llvm::StringRef> splitLines(llvm::StringRef Text) {
  llvm::SmallVector<llvm::StringRef> Lines;
  Text.split(Lines, '\n');
  for (llvm::StringRef &Line : Lines)
    Line = Line.trim();
  return Lines;
}

inline Edges getEdges(const Graph &G) {
  const std::string Dot = G.toDot();
  Edges Found;
  unsigned From = 0, To = 0;
  for (llvm::StringRef Line : splitLines(Dot))
    if (Line.consume_front("n") && !Line.consumeInteger(10, From) &&
        Line.consume_front(" -> n") && !Line.consumeInteger(10, To))
      Found.emplace(From, To);
  return Found;
}

/// It has an inferred graph, and three buffers of zeros.
class GraphFixture : public DeviceTest {
protected:
  using Slice = GlobalDeviceMemorySlice<uint32_t>;

  /// Any platform lets a kernel have a slice that starts at a multiple of this.
  static constexpr size_t PartWords = 128;

  void SetUp() override {
    DeviceTest::SetUp();
    if (IsSkipped())
      return;
    StepKernel = load<Step>("step");
    BlendKernel = load<Blend>("blend");
    for (Slice *Buffer : {&A, &B, &C})
      *Buffer = upload(Words(4 * PartWords));
  }

  static Slice getParts(const Slice &Whole, size_t First, size_t Count = 1) {
    return Whole.slice(First * PartWords, Count * PartWords);
  }

  /// \name These touch only the first word of what they are given
  /// @{
  Stream &step(Stream &On, const Slice &Data, uint32_t Value) const {
    return On.thenLaunch(1, 1, StepKernel, Data, 1, Value);
  }
  Stream &blend(Stream &On, const Slice &To, const Slice &From) const {
    return On.thenLaunch(1, 1, BlendKernel, To, From, 1);
  }
  uint32_t readFirst(const Slice &Data) {
    must(S.blockHostUntilDone());
    return download(Data.slice(0, 1))[0];
  }
  /// @}

  /// Replays \p Body, and waits for it.
  Edges infer(BodyRef Body) {
    must(S.thenReplay(G, Body).blockHostUntilDone());
    return getEdges(G);
  }

  /// Whether \p Command's work is ordered with fills that share nothing with
  /// it.
  bool ordersAgainstEverything(BodyRef Command) {
    const Slice Other = allocate<uint32_t>(2);
    const Edges Found = infer([&](Stream &Body) {
      Command(Body.thenFill(Other.slice(0, 1), 1));
      Body.thenFill(Other.slice(1, 1), 2);
    });
    EXPECT_EQ(Found, (Found.empty() ? Edges() : Edges{{0, 1}, {1, 2}}));
    return !Found.empty();
  }

  size_t getLongestPath() const { return G.getStatistics().LongestPath; }

  Graph G{Schedule::Inferred};
  Step StepKernel;
  Blend BlendKernel;
  Slice A, B, C;
};

/// For what needs work to be run.
class RunningGraphFixture : public GraphFixture {
protected:
  void SetUp() override {
    SKIP_UNLESS(runsWork());
    GraphFixture::SetUp();
  }
};

} // namespace streamexecutor::conformance

#endif // STREAMEXECUTOR_UNITTESTS_CONFORMANCE_GRAPHFIXTURE_H
