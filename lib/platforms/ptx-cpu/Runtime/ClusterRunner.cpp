//===- ClusterRunner.cpp - Running one cluster at a time ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Runtime/ClusterRunner.h"
#include "Support/Structs.h"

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
        Grid, State, Memory + Rank * getSharedPitch(Grid),
        Memory + getWindowBytes(Grid) +
            Rank * BlockRunner::getPrivateBytes(Grid),
        Worker));
}

void ClusterRunner::start(const uint32_t (&Index)[3]) {
  for (const auto &Member : Blocks)
    Member->start(Index);
  State.reset();
}

bool ClusterRunner::run() {
  const uint64_t Before = State.countPhaseChanges();
  bool IsPolling = false;
  for (unsigned Rank = 0; Rank < Blocks.size(); ++Rank) {
    if (State.hasExited(Rank))
      continue;
    const BlockRunner::Progress Made = Blocks[Rank]->run();
    if (Made == BlockRunner::Progress::Done) {
      State.noteExit(Rank);
      if (Checker && !*Grid.Common.IsLost)
        Checker->noteExit(Rank);
    }
    IsPolling |= Made == BlockRunner::Progress::Polling;
    if (State.haveAllExited() || *Grid.Common.IsLost)
      return true;
  }
  // Threads that have exited since may be all that the barrier lacked.
  State.settle();
  if (IsPolling || State.countPhaseChanges() != Before)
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

} // namespace streamexecutor::ptxcpu
