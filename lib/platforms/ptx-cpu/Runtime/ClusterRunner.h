//===- ClusterRunner.h - Running one cluster at a time ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_CLUSTERRUNNER_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_CLUSTERRUNNER_H

#include "platforms/ptx-cpu/Runtime/BlockRunner.h"

#include <memory>
#include <vector>

namespace streamexecutor::ptxcpu {

/// Lets a cluster's blocks take turns on one thread of the host, which makes
/// all that they do to each other's shared memory atomic. Their shared memories
/// lie as far apart as their addresses do, so an access to another block's
/// needs no code of its own. The gaps are never touched.
class ClusterRunner {
public:
  /// The memory that a runner needs.
  static size_t getBytes(const GridState &Grid);

  /// \p Memory is aligned to 1024 bytes.
  ClusterRunner(const GridState &Grid, char *Memory, uint32_t Worker);
  ClusterRunner(const ClusterRunner &) = delete;
  ClusterRunner &operator=(const ClusterRunner &) = delete;

  /// \p Index counts clusters.
  void start(const uint32_t (&Index)[3]);

  /// Gives each block a turn. Returns true if the cluster is done or has
  /// failed.
  bool run();

  /// Null if there is no such block.
  const BlockRunner *findBlock(uint64_t Rank) const {
    return Rank < Blocks.size() ? Blocks[Rank].get() : nullptr;
  }

  /// \name Changes of phase, in the cluster's barrier or in any mbarrier
  /// @{
  void notePhaseChange() { ++PhaseChanges; }
  uint64_t countPhaseChanges() const { return PhaseChanges; }
  /// @}

  /// \name The cluster's barrier, which counts the threads that have not exited
  /// @{
  void arrive(const WarpState &W);
  /// The active lanes that arrived in a phase that is over, and have not passed
  /// since.
  uint32_t pass(const WarpState &W);
  /// @}

private:
  /// A warp's lanes, at the cluster's barrier.
  struct WarpAtBarrier {
    uint32_t Arrived = 0, Released = 0;
  };

  WarpAtBarrier &getWarp(const WarpState &W) {
    return Warps[W.Block->ClusterRank * W.Block->WarpCount + W.Warp];
  }
  void settle();
  void reportDeadlock();

  const GridState &Grid;
  llvm::SmallVector<std::unique_ptr<BlockRunner>, 2> Blocks;
  /// Those of each block in turn. Empty unless Program::KnowsOfClusters.
  std::vector<WarpAtBarrier> Warps;
  bool HasArrivals = false;
  uint64_t PhaseChanges = 0;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_CLUSTERRUNNER_H
