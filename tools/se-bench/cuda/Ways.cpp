//===- Ways.cpp - Ways to run the same stream code ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Ways.h"

namespace streamexecutor::bench {

namespace {

using DriverGraph = std::shared_ptr<CUgraph_st>;
using DriverExecutable = std::shared_ptr<CUgraphExec_st>;

DriverGraph captureStep(Rig &GPU, const Work &Each, int Step) {
  CUgraph Made = nullptr;
  SE_CUDA(cuStreamBeginCapture, GPU.Raw, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  Each(GPU.S, Step);
  dieIfError(GPU.S.getStatus());
  SE_CUDA(cuStreamEndCapture, GPU.Raw, &Made);
  return {Made, [](CUgraph Old) { SE_CUDA(cuGraphDestroy, Old); }};
}

DriverExecutable instantiate(const DriverGraph &Source) {
  CUgraphExec Made = nullptr;
  SE_CUDA(cuGraphInstantiateWithFlags, &Made, Source.get(), 0);
  return {Made, [](CUgraphExec Old) { SE_CUDA(cuGraphExecDestroy, Old); }};
}

Way withOurWait(Rig &GPU, std::function<void(int)> Queue) {
  return {std::move(Queue), [&GPU] { dieIfError(GPU.S.blockHostUntilDone()); }};
}

Way withDriverWait(Rig &GPU, std::function<void(int)> Queue) {
  return {std::move(Queue), [&GPU] { SE_CUDA(cuStreamSynchronize, GPU.Raw); }};
}

} // namespace

Way launch(Rig &GPU, Work Each) {
  return withOurWait(GPU, [&GPU, Each](int Step) { Each(GPU.S, Step); });
}

Way capture(Rig &GPU, const Work &Each) {
  const DriverExecutable Fixed = instantiate(captureStep(GPU, Each, 0));
  return withDriverWait(GPU, [&GPU, Fixed](int) {
    SE_CUDA(cuGraphLaunch, Fixed.get(), GPU.Raw);
  });
}

Way recapture(Rig &GPU, Work Each) {
  const DriverExecutable Updated = instantiate(captureStep(GPU, Each, 0));
  return withDriverWait(GPU, [&GPU, Each, Updated](int Step) {
    const DriverGraph Source = captureStep(GPU, Each, Step);
    CUgraphExecUpdateResultInfo Outcome;
    SE_CUDA(cuGraphExecUpdate, Updated.get(), Source.get(), &Outcome);
    SE_CUDA(cuGraphLaunch, Updated.get(), GPU.Raw);
  });
}

Way replay(Rig &GPU, Schedule Order, Work Each) {
  const auto G = std::make_shared<Graph>(Order);
  return withOurWait(GPU, [&GPU, Each, G](int Step) {
    GPU.S.thenReplay(*G, [&](Stream &Body) { Each(Body, Step); });
  });
}

Way replayWithNoBody(Rig &GPU, Work Each, Schedule Order) {
  const auto G = std::make_shared<Graph>(Order);
  GPU.S.thenReplay(*G, [&](Stream &Body) { Each(Body, 0); });
  dieIfError(GPU.S.blockHostUntilDone());
  return withOurWait(GPU, [&GPU, G](int) { GPU.S.thenReplay(*G); });
}

double timeSteps(const Way &How, int Steps, int StepsPerWait) {
  assert(Steps % StepsPerWait == 0 && "the last steps would not be waited for");
  const double Time = timeOf([&] {
    for (int Step = 0; Step < Steps; ++Step) {
      How.Queue(Step);
      if ((Step + 1) % StepsPerWait == 0)
        How.Wait();
    }
  });
  return Time / Steps;
}

} // namespace streamexecutor::bench
