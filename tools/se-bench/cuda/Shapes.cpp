//===- Shapes.cpp - Inferred schedules of many shapes ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Each benchmark times about 100 kernels, replayed with a body, against the
/// graph that stream capture makes of them. The number that ends a name is that
/// of the blocks in each grid.
///
//===----------------------------------------------------------------------===//

#include "Mixer.h"

#include <random>

namespace streamexecutor::bench {

namespace {

constexpr int KernelCount = 100;

template <int Width> void queueChains(const Mixer &M, Stream &S) {
  for (int I = 0; I < KernelCount; ++I) {
    const int First = 2 * (I % Width), Link = I / Width;
    M.mix(S, First + (Link + 1) % 2, First + Link % 2);
  }
}

void queueFan(const Mixer &M, Stream &S) {
  M.mix(S, 1, 0);
  for (int I = 0; I < KernelCount; ++I)
    M.mix(S, 2 + I, 1);
}

void queueDiamonds(const Mixer &M, Stream &S) {
  for (int I = 0; I < KernelCount / 3; ++I) {
    M.mix(S, 1, 0, 1);
    M.mix(S, 2, 0, 2);
    M.merge(S, 0, 1, 2);
  }
}

/// Each kernel reads two of the buffers, and writes a third.
template <unsigned BufferCount> void queueRandom(const Mixer &M, Stream &S) {
  std::minstd_rand Random(1);
  for (int I = 0; I < KernelCount; ++I) {
    const size_t Out = Random() % BufferCount;
    auto Other = [&] {
      return (Out + 1 + Random() % (BufferCount - 1)) % BufferCount;
    };
    const size_t A = Other(), B = Other();
    M.merge(S, Out, A, B);
  }
}

struct Topology {
  const char *Name;
  size_t BufferCount;
  void (*Queue)(const Mixer &, Stream &);
};

constexpr Topology Topologies[] = {
    {"chain", 2, queueChains<1>},
    {"4-chains", 8, queueChains<4>},
    {"16-chains", 32, queueChains<16>},
    {"independent", 2 * KernelCount, queueChains<KernelCount>},
    {"fan", 2 + KernelCount, queueFan},
    {"diamonds", 3, queueDiamonds},
    {"random", 16, queueRandom<16>}};

void compareWithCaptured(benchmark::State &State, const Mixer &M,
                         const Work &Each) {
  auto Time = [](const Way &How) {
    return [How] { return timeSteps(How, 4); };
  };
  const std::vector<Rival> Rivals = {
      {"captured", Time(capture(M.GPU, Each))},
      {"inferred", Time(replay(M.GPU, Schedule::Inferred, Each)), "captured"}};
  compare(State, Rivals);
  M.check(State, Rivals);
}

/// A long kernel alternates with a tiny one. Blocks that start early and wait
/// could crowd the long one's onto few multiprocessors.
void compareLongAndShort(benchmark::State &State, Rig &GPU) {
  const Mixer M(GPU, 2, GPU.Dev.getProperties().MultiprocessorCount);
  const auto Churn = getOrDie(M.Code.getKernel<mixer::churn_kernel>("churn"));
  compareWithCaptured(State, M, [&](Stream &S, int) {
    for (int I = 0; I < KernelCount / 2; ++I)
      S.thenLaunch(Mixer::Threads, M.Blocks, Churn, M.Buffers[1], M.Buffers[0],
                   5000)
          .thenLaunch(Mixer::Threads, 1, M.Mix, M.Buffers[0], M.Buffers[1], I);
  });
}

/// Buffers of 64 MiB, in a kernel that gains from non-coherent loads.
void compareRestrict(benchmark::State &State, Rig &GPU) {
  constexpr int Count = 16 << 20;
  const Mixer M(GPU, 2, Count / Mixer::Threads);
  const auto Sweep = getOrDie(M.Code.getKernel<mixer::sweep_kernel>("sweep"));
  const unsigned Blocks = 4 * GPU.Dev.getProperties().MultiprocessorCount;
  compareWithCaptured(State, M, [&](Stream &S, int) {
    for (int I = 0; I < KernelCount; ++I)
      S.thenLaunch(Mixer::Threads, Blocks, Sweep, M.Buffers[(I + 1) % 2],
                   M.Buffers[I % 2], Count);
  });
}

/// The largest ratio so far, and the name of its shape.
std::pair<double, std::string> WorstShape;

void addShape(const std::string &Name,
              std::function<void(benchmark::State &, Rig &)> Body) {
  auto Run = [Name, Body](benchmark::State &State) {
    runOnGPU(State, Body);
    const auto Ratio = State.counters.find("inferred/captured");
    if (Ratio != State.counters.end())
      WorstShape = std::max(WorstShape, {Ratio->second, Name});
  };
  benchmark::RegisterBenchmark(("cuda/shapes/" + Name).c_str(), Run)
      ->Iterations(15);
}

void reportWorstShape(benchmark::State &State) {
  if (WorstShape.second.empty())
    return State.SkipWithError("skipped: no shape was measured");
  while (State.KeepRunning())
    State.counters["inferred/captured"] = WorstShape.first;
  State.SetLabel(WorstShape.second);
}

bool addShapes() {
  for (const Topology &T : Topologies)
    for (const unsigned Blocks : {1, 64, 256, 1024, 16384})
      addShape(T.Name + ('/' + std::to_string(Blocks)),
               [&T, Blocks](benchmark::State &State, Rig &GPU) {
                 const Mixer M(GPU, T.BufferCount, Blocks);
                 compareWithCaptured(State, M,
                                     [&](Stream &S, int) { T.Queue(M, S); });
               });
  addShape("long-and-short", compareLongAndShort);
  addShape("restrict", compareRestrict);
  benchmark::RegisterBenchmark("cuda/shapes/worst", reportWorstShape)
      ->Iterations(1);
  return true;
}
const bool HasShapes = addShapes();

} // namespace

} // namespace streamexecutor::bench
