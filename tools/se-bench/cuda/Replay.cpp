//===- Replay.cpp - Replays, against launches and graphs ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Mixer.h"

namespace streamexecutor::bench {

namespace {

/// A chain of small kernels, timed until it is done. The argument says how many
/// chains are queued before each wait.
SE_CUDA_BENCHMARK(cudaChain) {
  constexpr int Length = 100, Steps = 10;
  const Mixer M(GPU, 2 * Steps, 1);
  const Work Same = [&](Stream &S, int) { M.chain(S, Length); };
  const Work NewScalar = [&](Stream &S, int Step) {
    M.chain(S, Length, 0, Step);
  };
  const Work AllNew = [&](Stream &S, int Step) {
    M.chain(S, Length, 2 * Step, Step);
  };
  const Work ByAddress = [&, Addresses = std::array{M.Buffers[0].getAddress(),
                                                    M.Buffers[1].getAddress()}](
                             Stream &S, int) mutable {
    unsigned Salt = 0;
    for (int I = 0; I < Length; ++I)
      S.thenLaunchParameters(
          LaunchConfig(Mixer::Threads, 1), M.Mix,
          {&Addresses[(I + 1) % 2], &Addresses[I % 2], &Salt});
  };
  auto Time = [&](const Way &How) {
    return [&, How] { return timeSteps(How, Steps, State.range()); };
  };

  // The rivals of one group do the same work.
  const std::vector<Rival> Groups[] = {
      {{"launches", Time(launch(GPU, Same)), "inferred"},
       {"captured", Time(capture(GPU, Same))},
       {"in-order", Time(replay(GPU, Schedule::InOrder, Same)), "captured"},
       {"inferred", Time(replay(GPU, Schedule::Inferred, Same)), "captured"},
       {"addresses", Time(replay(GPU, Schedule::Inferred, ByAddress)),
        "captured"},
       {"no-body", Time(replayWithNoBody(GPU, Same)), "captured"}},
      {{"recapture", Time(recapture(GPU, NewScalar)), "captured"},
       {"changed", Time(replay(GPU, Schedule::Inferred, NewScalar)),
        "captured"},
       {"changed-in-order", Time(replay(GPU, Schedule::InOrder, NewScalar)),
        "captured"}},
      {{"recapture-buffers", Time(recapture(GPU, AllNew)), "captured"},
       {"changed-buffers", Time(replay(GPU, Schedule::Inferred, AllNew)),
        "captured"}}};
  std::vector<Rival> All;
  for (const std::vector<Rival> &Group : Groups)
    All.insert(All.end(), Group.begin(), Group.end());
  compare(State, All);
  for (const std::vector<Rival> &Group : Groups)
    M.check(State, Group);
}
BENCHMARK(cudaChain)->Name("cuda/chain")->Arg(1)->Arg(10)->Iterations(101);

/// Rounds of five kernels, until a count on the device reaches zero.
SE_CUDA_BENCHMARK(cudaLoop) {
  constexpr int Rounds = 100;
  const Mixer M(GPU, 2, 64);
  const auto CountDown =
      getOrDie(M.Code.getKernel<mixer::countDown_kernel>("countDown"));
  const auto Left = getOrDie(GPU.Dev.allocateDeviceMemory<int>(1));
  auto Seen = getOrDie(GPU.Dev.allocateHostMemory<int>(1));
  auto Round = [&](Stream &S) {
    M.chain(S, 4);
    S.thenLaunch(1, 1, CountDown, Left);
  };

  const Work RoundAndReadBack = [&](Stream &S, int) {
    Round(S);
    S.thenCopyD2H(Left, Seen);
  };
  auto OnHost = [&](const Way &How) {
    return [&, How] {
      return timeOf([&] {
        GPU.S.thenFill(Left, Rounds);
        do {
          How.Queue(0);
          How.Wait();
        } while (*Seen.getPointer());
      });
    };
  };
  auto OnDevice = [&](Schedule Order) {
    const Way How = replay(GPU, Order, [&](Stream &S, int) {
      S.thenFill(Left, Rounds).thenWhile(Left, Round);
    });
    return [How] { return timeSteps(How, 1); };
  };
  const std::vector<Rival> Rivals = {
      {"launches", OnHost(launch(GPU, RoundAndReadBack)), "captured"},
      {"captured", OnHost(capture(GPU, RoundAndReadBack))},
      {"in-order", OnDevice(Schedule::InOrder), "captured"},
      {"inferred", OnDevice(Schedule::Inferred), "captured"}};
  compare(State, Rivals);
  M.check(State, Rivals);
}
BENCHMARK(cudaLoop)->Name("cuda/loop")->Iterations(51);

/// Each of 32 temporaries of 16 MiB is written, added to a sum, and dropped.
/// Nothing but the reuse of their memory keeps them from all being written at
/// once.
SE_CUDA_BENCHMARK(cudaScratch) {
  constexpr unsigned Temporaries = 32, Count = (16 << 20) / sizeof(unsigned);
  const Mixer M(GPU, 2, Count / Mixer::Threads);
  const Mixer::Words &Source = M.Buffers[0], &Sum = M.Buffers[1];
  auto Accumulate = [&](Stream &S) {
    for (unsigned I = 0; I < Temporaries; ++I) {
      const auto Part = getOrDie(S.allocate<unsigned>(Count));
      S.thenLaunch(Mixer::Threads, M.Blocks, M.Mix, Part, Source, I)
          .thenLaunch(Mixer::Threads, M.Blocks, M.Merge, Sum, Part, Sum);
    }
  };

  // Each has a stream of its own, and so a cache of its own.
  struct Contender {
    std::string Name;
    std::optional<Graph> G;
    Stream S = {};
  } Contenders[] = {{"launches", std::nullopt},
                    {"in-order", Graph(Schedule::InOrder)},
                    {"inferred", Graph(Schedule::Inferred)}};
  std::vector<Rival> Rivals;
  for (Contender &C : Contenders) {
    C.S = getOrDie(GPU.Dev.createStream());
    auto Run = [&] {
      if (C.G)
        C.S.thenReplay(*C.G, Accumulate);
      else
        Accumulate(C.S);
      dieIfError(C.S.blockHostUntilDone());
    };
    Rivals.push_back(
        {C.Name, [Run] { return timeOf(Run); }, C.G ? "launches" : ""});
  }
  compare(State, Rivals);
  M.check(State, Rivals);

  for (const Contender &C : Contenders) {
    const MemoryCacheStatistics Cache = C.S.getCacheStatistics();
    State.counters[C.Name + "-peak-MiB"] = Cache.PeakBytesInUse / 0x1p20;
    State.counters[C.Name + "-held-MiB"] = Cache.PeakBytesHeld / 0x1p20;
    if (C.G)
      State.counters[C.Name + "-scratch-MiB"] =
          C.G->getStatistics().ScratchBytes / 0x1p20;
  }
}
BENCHMARK(cudaScratch)->Name("cuda/scratch")->Iterations(21);

} // namespace

} // namespace streamexecutor::bench
