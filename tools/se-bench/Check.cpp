//===- Check.cpp - Launches with the checker on and off -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Compare.h"

#include "streamexecutor/platforms/host/HostPlatformDevice.h"

#include <algorithm>
#include <cstdlib>

namespace streamexecutor::bench {

namespace {

/// Drops its launches, so that all their time is the core's.
struct LaunchlessDevice final : host::HostPlatformDevice {
  Error launch(void *, const SE_Launch &) override { return Error::success(); }
};

/// The stream is not lent, which would spare the checker some work.
class CheckedLaunches {
public:
  explicit CheckedLaunches(const Device &Dev) : Dev(Dev) {}

  /// The median of many rounds, in nanoseconds for each launch.
  double time() {
    constexpr int Count = 200;
    std::vector<double> Rounds(201);
    for (double &Round : Rounds) {
      Round = timeOf([&] { launch(Count); }) / Count;
      dieIfError(S.blockHostUntilDone());
    }
    llvm::sort(Rounds);
    return Rounds[Rounds.size() / 2];
  }

  /// The resident bytes that a million launches with no wait add.
  double measureGrowth() {
    launch(50000);
    const double Before = getResidentBytes();
    launch(1000000);
    const double After = getResidentBytes();
    dieIfError(S.blockHostUntilDone());
    return After - Before;
  }

private:
  using Floats = GlobalDeviceMemory<float>;
  using Typed = Kernel<Floats, GlobalDeviceMemory<const float>, float, int>;

  void launch(int Count) {
    for (int I = 0; I < Count; ++I)
      S.thenLaunch(1, 1, K, Out, In, 2.0F, I);
  }

  const Device Dev;
  Stream S = getOrDie(Dev.createStream());
  const Floats Out = getOrDie(S.allocate<float>(1)),
               In = getOrDie(S.allocate<float>(1));
  const Typed K = getOrDie(Dev.createKernel<Typed>(
      MultiKernelLoaderSpec()
          .addCUDAPTXInMemory("k", {{{5, 0}, R"(
            .version 7.8
            .target sm_50
            .address_size 64
            .entry k(.param .u64 a, .param .u64 b, .param .f32 x,
                     .param .u32 n) { ret; })"}})
          .addHostKernel("k", [](const HostBlock &, float *, const float *,
                                 float, int) {})));
};

/// \p Argument is "cuda" or "core", a colon, and "off", "on" or "growth".
double runCheckedChild(llvm::StringRef Argument) {
  const auto [Where, What] = Argument.split(':');
  setenv("SE_CHECK", What == "off" ? "0" : "1", /*overwrite=*/1);
  LaunchlessDevice Backend;
  CheckedLaunches Work(
      Where == "core"
          ? Device(&Backend)
          : getOrDie(getOrDie(PlatformManager::getPlatformByName(Where))
                         ->getDevice(0)));
  return What == "growth" ? Work.measureGrowth() : Work.time();
}
const bool HasCheckedChild = registerChild("check", runCheckedChild);

void compareChecked(benchmark::State &State, const std::string &Where) {
  if (Where != "core" && !openOrSkip(State, Where.c_str()))
    return;
  compare(State,
          {{"off", [&] { return runChild("check", Where + ":off"); }},
           {"on", [&] { return runChild("check", Where + ":on"); }, "off"}});
  State.counters["growth-bytes"] = runChild("check", Where + ":growth");
}
BENCHMARK_CAPTURE(compareChecked, core, "core")
    ->Name("core/check")
    ->Iterations(7);
BENCHMARK_CAPTURE(compareChecked, cuda, "cuda")
    ->Name("cuda/check")
    ->Iterations(7);

} // namespace

} // namespace streamexecutor::bench
