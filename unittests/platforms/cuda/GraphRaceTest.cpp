//===- GraphRaceTest.cpp - The driver's race with graph launches ----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// This is why SubmissionLock exists. Each thread hands a chain of work back
/// and forth between its own stream and a common one, by an event. If some of
/// that work is graphs, driver 580 runs about one launch in ten thousand early.
///
/// SE_GRAPH_RACE_ROUNDS sets the length of each thread's chain.
///
//===----------------------------------------------------------------------===//

#include "Support/Environment.h"
#include "platforms/cuda/Context.h"
#include "platforms/cuda/Fixture.h"
#include "platforms/cuda/SubmissionLock.h"
#include "llvm/Support/raw_ostream.h"

#include <algorithm>
#include <iterator>
#include <mutex>
#include <optional>
#include <random>
#include <shared_mutex>
#include <vector>

namespace streamexecutor::conformance {
namespace {

/// advance(Counter, Turn, Misses) counts a miss unless Counter[0] is Turn, and
/// then sets it to the next turn. It dawdles, to give others time to overtake.
const char *const AdvancePTX = R"(
.visible .entry advance(.param .u64 counter, .param .u32 turn,
                        .param .u64 misses) {
  .reg .pred %early, %missed;
  .reg .u32 %seen, %turn;
  .reg .u64 %counter, %misses, %now, %until;
  ld.param.u64 %counter, [counter];
  ld.param.u32 %turn, [turn];
  ld.param.u64 %misses, [misses];
  ld.volatile.global.u32 %seen, [%counter];
  mov.u64 %until, %clock64;
  add.u64 %until, %until, 3000;
dawdle:
  mov.u64 %now, %clock64;
  setp.lt.u64 %early, %now, %until;
  @%early bra dawdle;
  setp.ne.u32 %missed, %seen, %turn;
  @%missed red.global.add.u32 [%misses], 1;
  add.u32 %turn, %turn, 1;
  st.volatile.global.u32 [%counter], %turn;
  ret;
})";

using Advance = Kernel<Global<uint32_t>, uint32_t, Global<uint32_t>>;

enum class Action { Launch, Fill, Copy, Call };
using Recipe = std::vector<Action>;

/// What all the threads of a race have in common.
struct Track {
  Device Dev;
  Advance Code;
  Global<uint32_t> Misses;
  Stream Common;
  /// Guards the driver's calls on Common, if it is present.
  std::optional<cuda::SubmissionLock> Lock;
};

/// One thread's chain of work, which moves between two streams. The first word
/// of its data is the counter, and fills and copies use the rest.
class Runner {
public:
  static constexpr size_t GraphCount = 8, Span = 256;

  explicit Runner(Track &T)
      : T(T), Data(upload(T.Dev, Words(3 * Span))),
        Own(must(T.Dev.createStream())), Baton(must(T.Dev.createEvent())) {}
  virtual ~Runner() = default;

  void run(unsigned Seed, uint64_t Rounds) {
    std::minstd_rand Random(Seed + 1);
    auto Draw = [&] {
      return Random() % 2 ? Action::Launch : Action(1 + Random() % 3);
    };
    for (Recipe &Each : Recipes)
      std::generate_n(std::back_inserter(Each), 1 + Random() % 8, Draw);
    for (uint64_t Round = 1; Round <= Rounds; ++Round) {
      if (Random() % 2) {
        record();
        IsOnCommon = !IsOnCommon;
        follow();
      }
      if (Random() % 4)
        submit(Draw());
      else
        replay(Random() % GraphCount);
      if (Round % 32 == 0 || Round == Rounds) {
        record();
        must(Baton.blockHostUntilDone());
      }
    }
  }

protected:
  /// Records the baton on the current stream.
  virtual void record() = 0;
  /// Makes the current stream wait for the baton.
  virtual void follow() = 0;
  virtual void submit(Action What) = 0;
  virtual void replay(size_t Index) = 0;

  Stream &getStream() { return IsOnCommon ? T.Common : Own; }

  Track &T;
  const Global<uint32_t> Data;
  Stream Own;
  const Event Baton;
  Recipe Recipes[GraphCount];
  bool IsOnCommon = false;
  uint32_t Turn = 0;
};

class PublicRunner final : public Runner {
public:
  using Runner::Runner;

private:
  void record() override { must(getStream().thenRecord(Baton).getStatus()); }
  void follow() override { getStream().thenWait(Baton); }
  void submit(Action What) override { submitTo(getStream(), What); }
  void replay(size_t Index) override {
    getStream().thenReplay(Graphs[Index], [&](Stream &Body) {
      for (const Action What : Recipes[Index])
        submitTo(Body, What);
    });
  }

  void submitTo(Stream &On, Action What) {
    const auto Middle = Data.asSlice().slice(Span, Span);
    switch (What) {
    case Action::Launch:
      On.thenLaunch(1, 1, T.Code, Data, Turn++, T.Misses);
      return;
    case Action::Fill:
      On.thenFill(Middle, 7);
      return;
    case Action::Copy:
      On.thenCopyD2D(Middle, Data.asSlice().slice(2 * Span));
      return;
    case Action::Call:
      On.thenCallback([] {});
      return;
    }
  }

  Graph Graphs[GraphCount];
};

/// Submits with the driver's calls alone.
class DriverRunner final : public Runner {
public:
  using Runner::Runner;

private:
  struct Chain {
    OwnedGraph Source;
    OwnedExecutable Executable;
    std::vector<CUgraphNode> Launches;
  };

  CUstream getRaw() { return must(cuda::getNative(getStream())); }
  template <typename GuardT> GuardT guard() {
    return IsOnCommon && T.Lock ? GuardT(*T.Lock) : GuardT();
  }
  auto share() { return guard<std::shared_lock<cuda::SubmissionLock>>(); }

  void record() override {
    const auto Sharing = share();
    must(Driver.cuEventRecord(RawBaton, getRaw()));
  }
  void follow() override {
    const auto Sharing = share();
    must(Driver.cuStreamWaitEvent(getRaw(), RawBaton, 0));
  }

  void submit(Action What) override {
    const auto Sharing = share();
    switch (What) {
    case Action::Launch:
      must(cuda::check(launchRaw(Launch.func, getRaw(), 1, 0, Parameters),
                       "cuLaunchKernelEx"));
      ++Turn;
      return;
    case Action::Fill:
      return must(
          Driver.cuMemsetD32Async(Fill.dst, Fill.value, Span, getRaw()));
    case Action::Copy:
      return must(Driver.cuMemcpy3DAsync(&Copy, getRaw()));
    case Action::Call:
      return must(Driver.cuLaunchHostFunc(getRaw(), Call.fn, nullptr));
    }
  }

  void build(Chain &C, const Recipe &Actions) {
    must(C.Source.create(Driver.cuGraphCreate, 0U));
    CUgraphNode Last = nullptr;
    auto Add = [&](const auto &Entry, auto... Arguments) {
      CUgraphNode Before = Last;
      must(Entry(&Last, C.Source.get(), Before ? &Before : nullptr,
                 Before != nullptr, Arguments...));
    };
    for (const Action What : Actions)
      switch (What) {
      case Action::Launch:
        Add(Driver.cuGraphAddKernelNode, &Launch);
        C.Launches.push_back(Last);
        break;
      case Action::Fill:
        Add(Driver.cuGraphAddMemsetNode, &Fill, getCurrentContext());
        break;
      case Action::Copy:
        Add(Driver.cuGraphAddMemcpyNode, &Copy, getCurrentContext());
        break;
      case Action::Call:
        Add(Driver.cuGraphAddHostNode, &Call);
        break;
      }
    must(C.Executable.create(Driver.cuGraphInstantiateWithFlags, C.Source.get(),
                             0ULL));
  }

  void replay(size_t Index) override {
    Chain &C = Chains[Index];
    if (!C.Source)
      build(C, Recipes[Index]);
    for (CUgraphNode Node : C.Launches) {
      must(Driver.cuGraphExecKernelNodeSetParams(C.Executable.get(), Node,
                                                 &Launch));
      ++Turn;
    }
    const auto Alone = guard<std::unique_lock<cuda::SubmissionLock>>();
    must(Driver.cuGraphLaunch(C.Executable.get(), getRaw()));
  }

  CUevent RawBaton = must(cuda::getNative(Baton));
  uint32_t *Counter = must(cuda::getNative(Data)),
           *Misses = must(cuda::getNative(T.Misses));
  void *Parameters[3] = {&Counter, &Turn, &Misses};
  const CUDA_KERNEL_NODE_PARAMS Launch = {must(cuda::getNative(T.Code)),
                                          1,
                                          1,
                                          1,
                                          1,
                                          1,
                                          1,
                                          0,
                                          Parameters,
                                          nullptr,
                                          nullptr,
                                          nullptr};
  const CUDA_MEMSET_NODE_PARAMS Fill = {
      cuda::toDevicePointer(Counter + Span), 0, 7, 4, Span, 1};
  const CUDA_MEMCPY3D Copy = makeRawCopy(
      SE_COPY_DEVICE_TO_DEVICE, Counter + Span, Counter + 2 * Span, 4 * Span);
  const CUDA_HOST_NODE_PARAMS Call = {[](void *) {}, nullptr};
  Chain Chains[GraphCount];
};

class CUDAGraphRace : public CUDATest {
protected:
  /// How many launches ran out of order.
  template <typename RunnerT> uint32_t countMisses(bool TakesLock) {
    const uint64_t Rounds =
        must(getNumberSetting("SE_GRAPH_RACE_ROUNDS", 10000, 1, 100000000));
    Track T = {*Dev,
               must(must(Dev->loadModule(makePTX(AdvancePTX)))
                        .getKernel<Advance>("advance")),
               upload(*Dev, Words{0}), must(Dev->createStream()), std::nullopt};
    if (TakesLock)
      T.Lock.emplace();
    runOnThreads(12, [&](unsigned Thread) {
      const cuda::ContextScope Scope(must(cuda::getNative(*Dev)));
      RunnerT(T).run(Thread, Rounds);
    });
    return download(*Dev, T.Misses)[0];
  }
};

TEST_F(CUDAGraphRace, TheDriverAloneRunsWorkOutOfOrder) {
  SKIP_ON_FAKE();
  const uint32_t Misses = countMisses<DriverRunner>(/*TakesLock=*/false);
  if (!Misses)
    GTEST_SKIP() << "this driver did not show the race";
  llvm::outs() << "Without the lock, " << Misses
               << " launches ran out of order.\n";
  llvm::outs().flush();
}

TEST_F(CUDAGraphRace, TheLockKeepsTheOrder) {
  SKIP_ON_FAKE();
  EXPECT_EQ(countMisses<DriverRunner>(/*TakesLock=*/true), 0U);
}

TEST_F(CUDAGraphRace, TheRuntimeKeepsTheOrder) {
  SKIP_ON_FAKE();
  EXPECT_EQ(countMisses<PublicRunner>(/*TakesLock=*/false), 0U);
}

} // namespace
} // namespace streamexecutor::conformance
