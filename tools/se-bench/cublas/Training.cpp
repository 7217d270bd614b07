//===- Training.cpp - A training step, against other ways -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "cuda/Ways.h"
#include "training/Network.h"
#include "llvm/ADT/bit.h"

namespace streamexecutor::bench {

namespace {

/// The time is that for one step. The argument says how many steps are queued
/// before each wait.
SE_CUDA_BENCHMARK(cudaTraining) {
  constexpr int Steps = 100;
  const training::Blas Plain(GPU.Dev, /*UsesVersions=*/false),
      Versioned(GPU.Dev, /*UsesVersions=*/true);
  training::Network Net(GPU.Dev);
  std::vector<float> Rates = {training::FirstRate};
  while (Rates.size() < Steps)
    Rates.push_back(Rates.back() * training::Decay);

  auto WithArgument = [&](const training::Blas &Products) -> Work {
    return [&](Stream &S, int Step) { Net.step(S, Products, Rates[Step]); };
  };
  const Work OnDevice = [&](Stream &S, int) {
    Net.step(S, Plain, std::nullopt);
  };
  auto Time = [&](const Way &How) {
    return [&, How] {
      Net.restart(GPU.S);
      dieIfError(GPU.S.blockHostUntilDone());
      return timeSteps(How, Steps, State.range());
    };
  };

  // The captured graph goes on using temporaries that are back in its stream's
  // cache. So it has a stream of its own, whose cache a plain step fills first.
  Rig Apart(GPU.Dev);
  Net.restart(Apart.S);
  timeSteps(launch(Apart, OnDevice), 1);

  const std::vector<Rival> Rivals = {
      {"launches", Time(launch(GPU, WithArgument(Plain))), "versions"},
      {"captured", Time(capture(Apart, OnDevice))},
      {"body", Time(replay(GPU, Schedule::Inferred, WithArgument(Plain))),
       "captured"},
      {"versions",
       Time(replay(GPU, Schedule::Inferred, WithArgument(Versioned))),
       "captured"},
      {"no-body", Time(replayWithNoBody(GPU, OnDevice)), "captured"}};
  compare(State, Rivals);
  checkResults(
      State, Rivals, [] {},
      [&] {
        return llvm::hash_value(llvm::bit_cast<uint64_t>(Net.getLoss()));
      });
}
BENCHMARK(cudaTraining)->Name("cuda/training")->Arg(1)->Arg(20)->Iterations(11);

} // namespace

} // namespace streamexecutor::bench
