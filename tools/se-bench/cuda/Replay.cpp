//===- Replay.cpp - Replays, against launches and graphs ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Rig.h"
#include "Runtime.h"
#include "Solver.h"

namespace streamexecutor::bench {

namespace {

/// A chain of small kernels, timed until it is done. The argument says how many
/// chains are queued before each wait.
SE_CUDA_BENCHMARK(cudaChain) {
  constexpr int Length = 100;
  using Link = Kernel<GlobalDeviceMemory<int>, int>;
  const auto K =
      GPU.load<Link>(".entry k(.param .u64 p, .param .u32 v) { ret; }");
  const bool CanOverlap =
      GPU.Dev.supports(Capability::ProgrammaticDependentLaunch);
  const auto Eager = GPU.load<Link>(
      CanOverlap ? ".entry k(.param .u64 p, .param .u32 v) { "
                   "griddepcontrol.launch_dependents; griddepcontrol.wait; }"
                 : ".entry k(.param .u64 p, .param .u32 v) { ret; }");
  const auto Data = getOrDie(GPU.S.allocate<int>(1));
  int *Address = getOrDie(cuda::getNative(Data));
  CUfunction Function = getOrDie(cuda::getNative(K));

  auto LaunchAll = [&](int Value) {
    void *Parameters[] = {&Address, &Value};
    for (int I = 0; I < Length; ++I)
      SE_CUDA(cuLaunchKernel, Function, 1, 1, 1, 32, 1, 1, 0, GPU.Raw,
              Parameters, nullptr);
  };
  auto Capture = [&](int Value) {
    CUgraph Captured = nullptr;
    SE_CUDA(cuStreamBeginCapture, GPU.Raw, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
    LaunchAll(Value);
    SE_CUDA(cuStreamEndCapture, GPU.Raw, &Captured);
    return Captured;
  };
  CUgraph Source = Capture(0);
  CUgraphExec Fixed = nullptr, Updated = nullptr;
  SE_CUDA(cuGraphInstantiateWithFlags, &Fixed, Source, 0);
  SE_CUDA(cuGraphInstantiateWithFlags, &Updated, Source, 0);

  int Fresh = 0;
  auto Recapture = [&] {
    CUgraph Captured = Capture(++Fresh);
    CUgraphExecUpdateResultInfo Outcome;
    SE_CUDA(cuGraphExecUpdate, Updated, Captured, &Outcome);
    SE_CUDA(cuGraphLaunch, Updated, GPU.Raw);
    SE_CUDA(cuGraphDestroy, Captured);
  };
  Graph Same, Changing, Overlapping;
  auto Replay = [&](Graph &G, const Link &Each, const LaunchConfig &Config,
                    int Value) {
    GPU.S.thenReplay(G, [&](Stream &Body) {
      for (int I = 0; I < Length; ++I)
        Body.thenLaunch(Config, Each, Data, Value);
    });
  };
  auto UntilDone = [&](bool IsOurs, auto Queue) {
    return [&, IsOurs, Queue] {
      constexpr int Rounds = 10;
      return timeOf([&] {
               for (int I = 1; I <= Rounds; ++I) {
                 Queue();
                 if (I % State.range())
                   continue;
                 if (IsOurs)
                   dieIfError(GPU.S.blockHostUntilDone());
                 else
                   SE_CUDA(cuStreamSynchronize, GPU.Raw);
               }
             }) /
             Rounds;
    };
  };
  const LaunchConfig Plain(32, 1);
  compare(
      State,
      {{"launches", UntilDone(false, [&] { LaunchAll(0); }), "replay"},
       {"graph",
        UntilDone(false, [&] { SE_CUDA(cuGraphLaunch, Fixed, GPU.Raw); }),
        "launches"},
       {"recapture", UntilDone(false, Recapture), "changed"},
       {"replay", UntilDone(true, [&] { Replay(Same, K, Plain, 0); }), "graph"},
       {"relaunch", UntilDone(true, [&] { GPU.S.thenReplay(Same); }), "graph"},
       {"changed",
        UntilDone(true, [&] { Replay(Changing, K, Plain, ++Fresh); }),
        "launches"},
       {"programmatic",
        UntilDone(true,
                  [&] {
                    Replay(Overlapping, Eager,
                           LaunchConfig(Plain).setProgrammaticDependentLaunch(),
                           0);
                  }),
        "graph"}});
  SE_CUDA(cuGraphExecDestroy, Fixed);
  SE_CUDA(cuGraphExecDestroy, Updated);
  SE_CUDA(cuGraphDestroy, Source);
}
BENCHMARK(cudaChain)->Name("cuda/chain")->Arg(1)->Arg(10)->Iterations(201);

/// Each solve starts with no graph, so that building it counts.
SE_CUDA_BENCHMARK(cudaSolver) {
  constexpr int Iterations = 1000;
  double Ours = 0, Theirs = 1;
  compare(State, {{"runtime",
                   [&] {
                     return timeOf([&] {
                       Theirs = solveWithRuntime(GPU.Raw, Iterations);
                     });
                   },
                   "ours"},
                  {"ours", [&] {
                     solver::Solver Poisson(GPU.Dev);
                     return timeOf([&] { Ours = Poisson.solve(Iterations); });
                   }}});
  State.counters["same-residual"] = Ours == Theirs;
}
BENCHMARK(cudaSolver)->Name("cuda/solver")->Iterations(21);

} // namespace

} // namespace streamexecutor::bench
