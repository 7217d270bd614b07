//===- QueuedLaunch.cpp - Spreading a grid over the cores -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Runtime/QueuedLaunch.h"
#include "CPU/Grid.h"
#include "Support/ThreadPool.h"
#include "platforms/ptx-cpu/Runtime/CheckedGrid.h"
#include "platforms/ptx-cpu/Runtime/ClusterRunner.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <list>
#include <mutex>
#include <thread>

namespace streamexecutor::ptxcpu {

const uint32_t *findClusterShape(const Kernel &Source,
                                 const SE_Launch &Launch) {
  if (Launch.Attributes && (Launch.Attributes->Flags & SE_LAUNCH_CLUSTER))
    return Launch.Attributes->Cluster;
  const uint32_t *Required = Source.getDeclaration().RequiredCluster;
  return Required[0] ? Required : nullptr;
}

QueuedLaunch::QueuedLaunch(Kernel &Source, const CompiledKernel &Compiled,
                           const SE_Launch &Launch, char *Parameters,
                           std::unique_ptr<CheckRequest> Check)
    : Source(Source), Compiled(Compiled),
      IsCooperative(Launch.Attributes &&
                    (Launch.Attributes->Flags & SE_LAUNCH_COOPERATIVE)),
      Check(std::move(Check)) {
  const Program &P = Source.getProgram();
  const SE_Arguments &Given = *Launch.Arguments;
  for (size_t I = 0, Next = 0; I < Given.Count; ++I)
    if (Given.Types[I] != SE_ARGUMENT_SHARED_MEMORY)
      std::memcpy(Parameters + P.ParameterOffsets[Next++], Given.Addresses[I],
                  Given.Sizes[I]);
  std::copy_n(Launch.Grid, 3, Common.Grid);
  std::copy_n(Launch.Block, 3, Common.Shape);
  const uint32_t *Cluster = findClusterShape(Source, Launch);
  Common.IsExplicitCluster = Cluster != nullptr;
  for (int Axis = 0; Axis < 3; ++Axis)
    Common.ClusterShape[Axis] = Cluster ? Cluster[Axis] : 1;
  Common.DynamicSharedBytes = Given.SharedBytes;
  Common.Parameters = Parameters;
  Common.WorkerCount = ThreadPool::getCPUCount();
  Common.Addresses = P.Addresses.data();
  Common.ConstantBank = P.ConstantBank;
}

/// \p Grid, to be run by other code.
static GridState withCode(const GridState &Grid,
                          const CompiledKernel &Compiled) {
  GridState Changed = {Grid.Source, Compiled, Grid.Common, Grid.ThreadCount,
                       Grid.Fail};
  Changed.Common.WarpCount =
      llvm::divideCeil(Grid.ThreadCount, Compiled.Form.Width);
  Changed.Common.Steps = Compiled.Steps;
  return Changed;
}

/// Runs the clusters from \p Begin to \p End, by better code as soon as there
/// is any.
static void runRange(Kernel &Source, const GridState &Grid, uint64_t Begin,
                     uint64_t End, uint32_t Worker) {
  char *Memory = cpu::getThreadScratch(ClusterRunner::getBytes(Grid));
  if (!Memory)
    return Grid.Fail(
        "there is too little memory for a block's shared and local memory");
  ClusterRunner Runner(Grid, Memory, Worker);
  const ClusterGrid Clusters(Grid.Common);
  const std::atomic<bool> &IsLost = *Grid.Common.IsLost;
  uint32_t Index[3];
  cpu::setBlockIndex(Index, Clusters.Extents, Begin);
  for (; Begin != End && !IsLost; ++Begin) {
    if (Grid.Compiled.Steps && Source.hasProvedHot())
      if (const auto Better =
              llvm::expectedToOptional(Source.getCode(Grid.Common.Shape, 0));
          Better && !(*Better)->Steps)
        return runRange(Source, withCode(Grid, **Better), Begin, End, Worker);
    Runner.start(Index);
    // Only a long wait is likely to be for another thread of the host.
    constexpr unsigned TurnsBetweenYields = 32;
    for (unsigned Turn = 1; !Runner.run(); ++Turn)
      if (Turn % TurnsBetweenYields == 0)
        std::this_thread::yield();
    cpu::advanceBlockIndex(Index, Clusters.Extents);
  }
}

/// Clusters start in order, so one may wait for any before it.
static void runInOrder(Kernel &Source, const GridState &Grid) {
  std::atomic<uint32_t> Ranges{0};
  ThreadPool::get().forEachRange(getVolume(ClusterGrid(Grid.Common).Extents),
                                 [&](uint64_t Begin, uint64_t End) {
                                   runRange(Source, Grid, Begin, End,
                                            Ranges++ %
                                                ThreadPool::getCPUCount());
                                 });
}

/// All clusters are resident, and whichever threads the pool has take turns at
/// them.
static void runTogether(const GridState &Grid) {
  const ClusterGrid Clusters(Grid.Common);
  const size_t Count = getVolume(Clusters.Extents);
  std::vector<Allocation> Memories;
  std::mutex Mutex;
  std::list<ClusterRunner> Turns;
  for (uint32_t I = 0, Index[3] = {}; I < Count;
       ++I, cpu::advanceBlockIndex(Index, Clusters.Extents)) {
    Memories.push_back(allocateZeroed(ClusterRunner::getBytes(Grid), 1024));
    if (!Memories.back())
      return Grid.Fail("there is too little memory for a cooperative grid");
    Turns
        .emplace_back(Grid, Memories.back().get(),
                      I % ThreadPool::getCPUCount())
        .start(Index);
  }

  ThreadPool::get().forEachRange(
      std::min<size_t>(Count, ThreadPool::getCPUCount()),
      [&](uint64_t, uint64_t) {
        for (std::list<ClusterRunner> Mine; !*Grid.Common.IsLost;) {
          {
            std::lock_guard Lock(Mutex);
            Turns.splice(Turns.end(), Mine);
            if (Turns.empty())
              return;
            Mine.splice(Mine.end(), Turns, Turns.begin());
          }
          if (Mine.front().run())
            Mine.clear();
        }
      });
}

void QueuedLaunch::run(
    const std::atomic<bool> &IsLost,
    llvm::function_ref<void(const std::string &)> Fail) const {
  static std::atomic<uint64_t> GridCount{0};
  GridState Grid =
      withCode({Source, Compiled, Common,
                static_cast<uint32_t>(getVolume(Common.Shape)), Fail},
               Compiled);
  Grid.Common.GridId = ++GridCount;
  Grid.Common.IsLost = &IsLost;
  uint32_t Threads[3][MaxThreadsPerBlock];
  for (uint32_t I = 0, Index[3] = {};
       I < llvm::alignTo(Grid.ThreadCount, WarpSize);
       ++I, cpu::advanceBlockIndex(Index, Common.Shape))
    for (int Axis = 0; Axis < 3; ++Axis)
      Threads[Axis][I] = Index[Axis];
  Grid.Common.ThreadIndices = Threads;
  constexpr size_t WorkspaceBytes = 64;
  const Allocation Workspace =
      IsCooperative ? allocateZeroed(WorkspaceBytes, 8) : Allocation();
  if (IsCooperative && !Workspace)
    return Fail("there is too little memory for a cooperative grid");
  Grid.Common.Workspace = Workspace.get();

  if (Check)
    runChecked(Grid, *Check, IsCooperative);
  else if (IsCooperative)
    runTogether(Grid);
  else
    runInOrder(Source, Grid);
}

} // namespace streamexecutor::ptxcpu
