//===- Growth.cpp - Costs that must not grow with what exists -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Compare.h"
#include "streamexecutor/platforms/host/HostPlatformDevice.h"

#include <deque>

namespace streamexecutor::bench {
namespace {

/// Runs nothing, and has no threads. A stream's handle says whether its events
/// ever pass.
struct StalledDevice final : host::HostPlatformDevice {
  Expected<void *> createStream() override { return new bool(MakesBlocked); }
  Expected<void *> createEvent(uint32_t) override { return new bool(false); }
  void destroy(SE_ObjectKind Kind, void *Handle) override {
    if (Kind == SE_OBJECT_STREAM || Kind == SE_OBJECT_EVENT)
      delete static_cast<bool *>(Handle);
    else
      HostPlatformDevice::destroy(Kind, Handle);
  }
  Error launch(void *, const SE_Launch &) override { return Error::success(); }
  Error record(void *Stream, void *Event) override {
    *static_cast<bool *>(Event) = *static_cast<bool *>(Stream);
    return Error::success();
  }
  Error synchronize(void *) override { return Error::success(); }
  Expected<bool> queryEvent(void *Event, bool Block) override {
    return Block || !*static_cast<bool *>(Event);
  }

  bool MakesBlocked = true;
};

/// A device with \p Size of each: blocked streams that have launched one kernel
/// and hold garbage, live buffers, and segments in a cache that is over its
/// limit. The stream that is measured is the last to come.
struct Crowd {
  explicit Crowd(size_t Size) {
    for (size_t I = 0; I < Size; ++I)
      Blocked.emplace_back(getOrDie(Dev.createStream()))
          .thenLaunch(1, 1, K, Shared,
                      getOrDie(Dev.allocateDeviceMemory<int>(1)));
    Backend.MakesBlocked = false;
    S = getOrDie(Dev.createStream());
    S.setCacheLimit(1);
    for (size_t I = 0; I < Size; ++I)
      Live.push_back(getOrDie(S.allocate<int>(1)));
  }

  using Ints = GlobalDeviceMemory<int>;

  StalledDevice Backend;
  const Device Dev{&Backend};
  const Kernel<Ints, Ints> K = getOrDie(Dev.createKernel<Kernel<Ints, Ints>>(
      MultiKernelLoaderSpec().addHostKernel(
          "k", [](const HostBlock &, int *, int *) {})));
  const Ints Shared = getOrDie(Dev.allocateDeviceMemory<int>(1));
  std::vector<Ints> Live;
  std::deque<Stream> Blocked;
  Stream S;
};

void coreGrowth(benchmark::State &State) {
  Crowd Few(State.range()), Many(10 * State.range());
  std::vector<Rival> Rivals;
  auto Add = [&](const std::string &Name, auto Step) {
    for (Crowd *Among : {&Few, &Many})
      Rivals.push_back({Among == &Few ? Name : Name + "-tenfold",
                        [=] {
                          constexpr int Steps = 200;
                          return timeOf([&] {
                                   for (int I = 0; I < Steps; ++I)
                                     Step(*Among);
                                 }) /
                                 Steps;
                        },
                        Among == &Few ? "" : Name});
  };
  Add("launch",
      [](Crowd &C) { C.S.thenLaunch(1, 1, C.K, C.Shared, C.Live.back()); });
  Add("allocate",
      [](Crowd &C) { getOrDie(C.Dev.allocateDeviceMemory<int>(1)); });
  Add("cached", [](Crowd &C) { getOrDie(C.S.allocate<int>(1)); });
  Add("wait", [](Crowd &C) { dieIfError(C.S.blockHostUntilDone()); });
  compare(State, Rivals);
}
BENCHMARK(coreGrowth)
    ->Name("core/growth")
    ->Arg(1)
    ->Arg(30)
    ->Arg(300)
    ->Iterations(201);

} // namespace
} // namespace streamexecutor::bench
