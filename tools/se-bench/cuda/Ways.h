//===- Ways.h - Ways to run the same stream code ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_TOOLS_SE_BENCH_CUDA_WAYS_H
#define STREAMEXECUTOR_TOOLS_SE_BENCH_CUDA_WAYS_H

#include "Rig.h"

namespace streamexecutor::bench {

/// Queues one step of a workload.
using Work = std::function<void(Stream &, int Step)>;

/// A way to run a workload. It refers to the Rig that it was made for.
struct Way {
  std::function<void(int Step)> Queue;
  std::function<void()> Wait;
};

/// Plain submission, which costs what the driver's own launches do.
Way launch(Rig &GPU, Work Each);

/// The graph that stream capture makes of step 0, launched and waited for by
/// the driver's calls.
Way capture(Rig &GPU, const Work &Each);

/// The same, but each step is captured, and updates the graph.
Way recapture(Rig &GPU, Work Each);

/// A replay with a body.
Way replay(Rig &GPU, Schedule Order, Work Each);

/// Runs step 0 as a replay now, and later replays that with no body.
Way replayWithNoBody(Rig &GPU, Work Each, Schedule Order = Schedule::Inferred);

/// Runs steps from 0 on, and returns the nanoseconds for one, until it is done.
double timeSteps(const Way &How, int Steps, int StepsPerWait = 1);

} // namespace streamexecutor::bench

#endif // STREAMEXECUTOR_TOOLS_SE_BENCH_CUDA_WAYS_H
