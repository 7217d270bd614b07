//===- Overlap.cpp - Plain launches that overlap --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Mixer.h"

namespace streamexecutor::bench {

namespace {

/// A chain of small kernels, with no graph. The time is that for one kernel:
/// until it is done or, in a counter that ends in `-calls`, until it is queued.
SE_CUDA_BENCHMARK(cudaOverlap) {
  constexpr int Length = 200;
  const Mixer M(GPU, 2, 1);
  const auto Overlapping = getOrDie(GPU.Dev.createKernel<mixer::mix_kernel>(
      mixer::mix_spec(), LoadOptions().setOverlap()));
  CUfunction Function = getOrDie(cuda::getNative(M.Mix));
  unsigned *Addresses[] = {M.Buffers[0].getAddress(),
                           M.Buffers[1].getAddress()};

  const Way Driver = {
      [&](int) {
        for (int I = 0; I < Length; ++I) {
          void *Parameters[] = {&Addresses[(I + 1) % 2], &Addresses[I % 2], &I};
          SE_CUDA(cuLaunchKernel, Function, 1, 1, 1, Mixer::Threads, 1, 1, 0,
                  GPU.Raw, Parameters, nullptr);
        }
      },
      [&] { SE_CUDA(cuStreamSynchronize, GPU.Raw); }};
  auto Ours = [&](const mixer::mix_kernel &Mix) {
    return launch(GPU, [&](Stream &S, int) {
      for (int I = 0; I < Length; ++I)
        S.thenLaunch(Mixer::Threads, 1, Mix, M.Buffers[(I + 1) % 2],
                     M.Buffers[I % 2], I);
    });
  };
  auto UntilDone = [](const Way &How) {
    return [How] { return timeSteps(How, 1) / Length; };
  };
  auto UntilQueued = [](const Way &How) {
    return [How] {
      const double Time = timeOf([&] { How.Queue(0); });
      How.Wait();
      return Time / Length;
    };
  };
  const std::vector<Rival> Rivals = {
      {"driver", UntilDone(Driver)},
      {"plain", UntilDone(Ours(M.Mix)), "driver"},
      {"overlap", UntilDone(Ours(Overlapping)), "driver"},
      {"driver-calls", UntilQueued(Driver)},
      {"overlap-calls", UntilQueued(Ours(Overlapping)), "driver-calls"}};
  compare(State, Rivals);
  M.check(State, Rivals);
}
BENCHMARK(cudaOverlap)->Name("cuda/overlap")->Iterations(301);

} // namespace

} // namespace streamexecutor::bench
