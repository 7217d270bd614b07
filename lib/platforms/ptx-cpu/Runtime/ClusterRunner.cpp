//===- ClusterRunner.cpp - Running one cluster at a time ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Runtime/ClusterRunner.h"
#include "Support/Structs.h"

#include <algorithm>
#include <utility>

namespace streamexecutor::ptxcpu {

/// How far apart the blocks' shared memories lie.
static size_t getSharedPitch(const GridState &Grid) {
  return Grid.Source.getProgram().KnowsOfClusters
             ? size_t{1} << SharedOffsetBits
             : BlockRunner::getSharedBytes(Grid);
}

static size_t getWindowBytes(const GridState &Grid) {
  return (getVolume(Grid.Common.ClusterShape) - 1) * getSharedPitch(Grid) +
         BlockRunner::getSharedBytes(Grid);
}

size_t ClusterRunner::getBytes(const GridState &Grid) {
  return getWindowBytes(Grid) + getVolume(Grid.Common.ClusterShape) *
                                    BlockRunner::getPrivateBytes(Grid);
}

ClusterRunner::ClusterRunner(const GridState &Grid, char *Memory,
                             uint32_t Worker)
    : Grid(Grid) {
  const size_t Count = getVolume(Grid.Common.ClusterShape);
  for (size_t Rank = 0; Rank < Count; ++Rank)
    Blocks.push_back(std::make_unique<BlockRunner>(
        Grid, *this, Rank, Memory + Rank * getSharedPitch(Grid),
        Memory + getWindowBytes(Grid) +
            Rank * BlockRunner::getPrivateBytes(Grid),
        Worker));
  if (Grid.Source.getProgram().KnowsOfClusters)
    Warps.resize(Count * Grid.Common.WarpCount);
}

void ClusterRunner::start(const uint32_t (&Index)[3]) {
  for (const auto &Member : Blocks)
    Member->start(Index);
  std::fill(Warps.begin(), Warps.end(), WarpAtBarrier());
  HasArrivals = false;
}

bool ClusterRunner::run() {
  const uint64_t Before = PhaseChanges;
  bool IsDone = true, IsPolling = false;
  for (const auto &Member : Blocks) {
    if (Member->isDone())
      continue;
    IsPolling |= Member->run() == BlockRunner::Progress::Polling;
    IsDone &= Member->isDone();
    if (Grid.Common.IsLost->load(std::memory_order_relaxed))
      return true;
  }
  if (IsDone)
    return true;
  // Threads that have exited since may be all that the barrier lacked.
  settle();
  if (IsPolling || PhaseChanges != Before)
    return false;
  reportDeadlock();
  return true;
}

/// A thread at an mbarrier is most likely why others wait for the cluster.
void ClusterRunner::reportDeadlock() {
  for (const auto &[Prefix, Barrier] : {std::pair("mbarrier", "an mbarrier"),
                                        std::pair("", "a cluster barrier")})
    for (const auto &Member : Blocks)
      if (Member->reportDeadlock(Pause::Sleep, Prefix, Barrier))
        return;
  llvm_unreachable("a block that is asleep has a thread that sleeps");
}

void ClusterRunner::arrive(const WarpState &W) {
  uint32_t &Arrived = getWarp(W).Arrived;
  if (Arrived & W.Mask)
    settle();
  if (const uint32_t Again = Arrived & W.Mask; Again && W.isChecked())
    return W.fail(__builtin_ctz(Again),
                  "it arrives twice in one phase of the cluster's barrier");
  Arrived |= W.Mask;
  HasArrivals = true;
  settle();
}

uint32_t ClusterRunner::pass(const WarpState &W) {
  WarpAtBarrier &Own = getWarp(W);
  const uint32_t Passed = Own.Released & ~Own.Arrived & W.Mask;
  Own.Released &= ~Passed;
  return Passed;
}

void ClusterRunner::settle() {
  if (!HasArrivals)
    return;
  // The last warp is the likeliest to be missing.
  size_t At = Warps.size();
  for (const auto &Member : llvm::reverse(Blocks))
    for (const uint32_t Live : llvm::reverse(Member->getLive()))
      if (Live & ~Warps[--At].Arrived)
        return;
  for (WarpAtBarrier &Warp : Warps)
    Warp.Released |= std::exchange(Warp.Arrived, 0);
  HasArrivals = false;
  notePhaseChange();
}

} // namespace streamexecutor::ptxcpu
