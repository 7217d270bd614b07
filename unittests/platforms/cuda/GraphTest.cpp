//===- GraphTest.cpp - A graph whose memory is unpinned -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Fixture.h"

namespace streamexecutor::conformance {
namespace {

/// The program pins the memory itself, so the runtime is told of no change.
class CUDAGraph : public CUDATest {
protected:
  void pin(size_t Count) {
    must(Driver.cuMemHostRegister(Host.data(), Count * 4, 0));
  }
  void unpin() { must(Driver.cuMemHostUnregister(Host.data())); }

  /// Replays `Download(Body, Data)` through every change of the pinning.
  template <typename F> void replayThroughChanges(F Download) {
    const auto Data = upload(*Dev, Words(Host.size()));
    Graph G;
    uint32_t Value = 0;
    auto Replay = [&] {
      S.thenFill(Data, ++Value).thenReplay(G, [&](Stream &Body) {
        Download(Body, Data);
      });
      EXPECT_OK(S.blockHostUntilDone());
      EXPECT_EQ(Host.front(), Value);
    };
    pin(Host.size());
    Replay();
    unpin();
    pin(Host.size());
    Replay();
    unpin();
    pin(Host.size() / 2);
    Replay();
    unpin();
    Replay();
  }

  Words Host = Words(4096);
};

TEST_F(CUDAGraph, ACopyFollowsItsMemorysPinning) {
  replayThroughChanges([&](Stream &Body, const Global<uint32_t> &Data) {
    Body.thenCopyD2H(Data, Host);
  });
}

TEST_F(CUDAGraph, ACopyThatCannotBeUpdatedFollowsItToo) {
  replayThroughChanges([&](Stream &Body, const Global<uint32_t> &Data) {
    Body.thenCopyD2H(Data, Host, CopyShape({512, 4}, {1024}, {1024}));
  });
}

TEST_F(CUDAGraph, IndependentLoopsWithinALoopEnd) {
  const Step K = load<Step>("step");
  const Global<uint32_t> Flags[] = {
      upload(*Dev, Words{1}), upload(*Dev, Words{1}), upload(*Dev, Words{1})};
  auto Repeat = [&](Stream &On, const Global<uint32_t> &Flag, auto Work) {
    On.thenFill(Flag, makeCountdown(3))
        .thenWhile(must(Flag.viewAs<int>()), [&](Stream &Round) {
          Work(Round);
          Round.thenLaunch(1, 1, K, Flag, 1, 1);
        });
  };
  Graph G(Schedule::Inferred);
  for (int I = 0; I < 200; ++I)
    S.thenReplay(G, [&](Stream &Body) {
      Repeat(Body, Flags[0], [&](Stream &Outer) {
        Repeat(Outer, Flags[1], [](Stream &) {});
        Repeat(Outer, Flags[2], [](Stream &) {});
      });
    });
  ASSERT_OK(S.blockHostUntilDone());
  for (const Global<uint32_t> &Flag : Flags)
    EXPECT_EQ(download(*Dev, Flag), Words{0});
}

} // namespace
} // namespace streamexecutor::conformance
