//===- Core.cpp - The core's own costs ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Compare.h"
#include "streamexecutor/platforms/host/HostPlatformDevice.h"

#include <cmath>
#include <ctime>
#include <random>
#include <thread>

namespace streamexecutor::bench {

namespace {

struct IdleDevice final : host::HostPlatformDevice {
  IdleDevice() { Properties.Capabilities |= SE_CAPABILITY_GRAPHS; }
  Error launch(void *, const SE_Launch &) override { return Error::success(); }
  Expected<void *> createGraph(llvm::ArrayRef<SE_Command>) override {
    return this;
  }
  Error updateGraph(void *, size_t, const SE_Command &) override {
    return Error::success();
  }
  Error launchGraph(void *, void *) override { return Error::success(); }
};

using FourArguments = Kernel<GlobalDeviceMemory<float>,
                             GlobalDeviceMemory<const float>, float, int>;

constexpr int Count = 100;

/// `tools/dev overhead` counts the instructions in here.
LLVM_ATTRIBUTE_NOINLINE void launchMany(Stream &S, const FourArguments &K,
                                        const GlobalDeviceMemory<float> &A,
                                        const GlobalDeviceMemory<float> &B) {
  for (int I = 0; I < Count; ++I)
    S.thenLaunch(128, 4, K, A, B, 2, I);
}

/// A stream that has launched a kernel before.
struct IdleRig {
  IdleRig() { S.thenLaunch(1, 1, K, A, B, 0, 0); }

  IdleDevice Backend;
  const Device Dev{&Backend};
  const FourArguments K = getOrDie(
      Dev.createKernel<FourArguments>(MultiKernelLoaderSpec().addHostKernel(
          "k", [](const HostBlock &, float *, const float *, float, int) {})));
  const GlobalDeviceMemory<float> A = getOrDie(
                                      Dev.allocateDeviceMemory<float>(1)),
                                  B = getOrDie(
                                      Dev.allocateDeviceMemory<float>(1));
  Stream S = getOrDie(Dev.createStream());
};

void coreLaunch(benchmark::State &State) {
  IdleRig R;

  size_t Allocations = 0;
  compare(State, {{"launch", [&] {
                     Allocations -= getAllocationCount();
                     const double Time =
                         timeOf([&] { launchMany(R.S, R.K, R.A, R.B); });
                     Allocations += getAllocationCount();
                     return Time / Count;
                   }}});
  dieIfError(R.S.getStatus());
  State.counters["launches"] =
      static_cast<double>(Count * (State.iterations() + 1));
  State.counters["allocations"] = static_cast<double>(Allocations);
}
BENCHMARK(coreLaunch)->Name("core/launch")->Iterations(999);

/// Allocating three buffers, launching on two of them, and dropping them.
void coreFresh(benchmark::State &State) {
  IdleRig R;
  compare(State,
          {{"launch",
            [&] {
              return timeOf([&] { launchMany(R.S, R.K, R.A, R.B); }) / Count;
            }},
           {"fresh",
            [&] {
              return timeOf([&] {
                       for (int I = 0; I < Count; ++I) {
                         const auto A = getOrDie(R.S.allocate<float>(1 << 10)),
                                    B = getOrDie(R.S.allocate<float>(1 << 12)),
                                    C = getOrDie(R.S.allocate<float>(1 << 14));
                         R.S.thenLaunch(128, 4, R.K, A, B, 2, I);
                       }
                     }) /
                     Count;
            },
            "launch"}});
  dieIfError(R.S.getStatus());
}
BENCHMARK(coreFresh)->Name("core/fresh")->Iterations(999);

/// What a launch in a body costs, with the same values and with new ones.
void coreReplay(benchmark::State &State) {
  IdleRig R;
  Graph Same, Changing;
  int Fresh = 0;
  auto Replay = [&](Graph &G, int Value) {
    return timeOf([&] {
             R.S.thenReplay(G, [&](Stream &Body) {
               for (int I = 0; I < Count; ++I)
                 Body.thenLaunch(128, 4, R.K, R.A, R.B, 2, Value);
             });
           }) /
           Count;
  };
  compare(State, {{"same", [&] { return Replay(Same, 0); }},
                  {"changed", [&] { return Replay(Changing, ++Fresh); }}});
  dieIfError(R.S.getStatus());
}
BENCHMARK(coreReplay)->Name("core/replay")->Iterations(999);

/// The share of one core that sixteen streams take once their work is done.
void hostIdle(benchmark::State &State) {
  const std::optional<Device> Dev = openOrSkip(State, "host");
  if (!Dev)
    return;
  std::vector<Stream> Streams(16);
  for (Stream &S : Streams) {
    S = getOrDie(Dev->createStream());
    dieIfError(S.thenCallback([] {}).blockHostUntilDone());
  }
  const std::clock_t Start = std::clock();
  const double Nanoseconds = timeOf([&] {
    while (State.KeepRunning())
      std::this_thread::sleep_for(std::chrono::seconds(1));
  });
  State.counters["cores"] = static_cast<double>(std::clock() - Start) /
                            CLOCKS_PER_SEC / (Nanoseconds / 1e9);
}
BENCHMARK(hostIdle)->Name("host/idle")->Iterations(1);

/// How much the process grows while a producer outruns the device for two
/// seconds.
void outrun(benchmark::State &State, const char *Platform) {
  const std::optional<Device> Dev = openOrSkip(State, Platform);
  if (!Dev)
    return;
  Stream S = getOrDie(Dev->createStream());
  const auto Data = getOrDie(Dev->allocateDeviceMemory<int>(1 << 16));
  dieIfError(S.thenFill(Data, 0).blockHostUntilDone());
  const size_t Before = getResidentBytes();
  size_t Peak = Before;
  while (State.KeepRunning())
    for (double Spent = 0; Spent < 2e9;
         Peak = std::max(Peak, getResidentBytes()))
      Spent += timeOf([&] {
        for (int I = 0; I < 1000; ++I)
          S.thenFill(Data, I);
      });
  dieIfError(S.blockHostUntilDone());
  State.counters["MiB"] = static_cast<double>(Peak - Before) / (1 << 20);
}
BENCHMARK_CAPTURE(outrun, Host, "host")->Name("host/outrun")->Iterations(1);
BENCHMARK_CAPTURE(outrun, PTX, "ptx-cpu")
    ->Name("ptx-cpu/outrun")
    ->Iterations(1);
BENCHMARK_CAPTURE(outrun, OpenCL, "opencl")
    ->Name("opencl/outrun")
    ->Iterations(1);

/// Sizes are spread evenly in their logarithm, from 256 bytes to 64 MiB. The
/// number of live buffers wanders up to the argument, and they die at random.
void cacheFootprint(benchmark::State &State, const char *Platform) {
  const std::optional<Device> Dev = openOrSkip(State, Platform);
  if (!Dev)
    return;
  Stream S = getOrDie(Dev->createStream());
  std::mt19937 Random(1);
  size_t Used = 0, PeakUsed = 0;
  std::uniform_real_distribution<> Exponent(8, 26);
  std::vector<GlobalDeviceMemory<char>> Live;
  while (State.KeepRunning()) {
    if (!Live.empty() &&
        (Random() % 2 || Live.size() == size_t(State.range()))) {
      std::swap(Live[Random() % Live.size()], Live.back());
      Used -= Live.back().getByteCount();
      Live.pop_back();
    } else {
      Live.push_back(getOrDie(
          S.allocate<char>(static_cast<size_t>(std::exp2(Exponent(Random))))));
      PeakUsed = std::max(PeakUsed, Used += Live.back().getByteCount());
    }
  }
  const MemoryCacheStatistics Statistics = S.getCacheStatistics();
  State.counters["held/used"] = static_cast<double>(Statistics.PeakBytesHeld) /
                                static_cast<double>(PeakUsed);
  State.counters["misses"] =
      static_cast<double>(Statistics.PlatformAllocations);
}
BENCHMARK_CAPTURE(cacheFootprint, DryRun, "dry-run")
    ->Name("core/footprint")
    ->Arg(16)
    ->Arg(128)
    ->Arg(1024)
    ->Iterations(1000000);
BENCHMARK_CAPTURE(cacheFootprint, CUDA, "cuda")
    ->Name("cuda/footprint")
    ->Arg(16)
    ->Arg(128)
    ->Arg(1024)
    ->Iterations(1000000);

} // namespace

} // namespace streamexecutor::bench
