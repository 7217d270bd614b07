//===- ClusterState.h - What a cluster's blocks share -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_CLUSTERSTATE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_CLUSTERSTATE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <vector>

namespace streamexecutor::ptxcpu {

/// What the blocks of a cluster know of each other, and the barrier that they
/// share. A block is named by its rank.
class ClusterState {
public:
  /// Adds the next block. \p Live has, for each of its warps, the lanes that
  /// have not exited, and outlives this.
  void addBlock(llvm::ArrayRef<uint32_t> Live) { Blocks.push_back(Live); }
  size_t countBlocks() const { return Blocks.size(); }

  /// Makes it ready for the next cluster.
  void reset() {
    Exited = 0;
    Warps.clear();
    HasArrivals = false;
    MemoryBarriers.clear();
  }

  void noteExit(unsigned Rank) { Exited |= 1U << Rank; }
  bool hasExited(unsigned Rank) const { return Exited >> Rank & 1; }
  bool haveAllExited() const { return Exited + 1 == 1U << Blocks.size(); }

  /// The state of the mbarrier at a host address. It is zero at first.
  uint64_t &getMemoryBarrier(const char *At) { return MemoryBarriers[At]; }

  /// \name Changes of phase, in the cluster's barrier or in any mbarrier
  /// @{
  void notePhaseChange() { ++PhaseChanges; }
  uint64_t countPhaseChanges() const { return PhaseChanges; }
  /// @}

  /// \name The cluster's barrier, which counts the threads that have not exited
  /// @{
  /// Returns those of \p Lanes that had arrived in this phase already.
  uint32_t arrive(unsigned Rank, unsigned Warp, uint32_t Lanes);
  /// Returns those of \p Lanes that arrived in a phase that is over, and have
  /// not passed since.
  uint32_t pass(unsigned Rank, unsigned Warp, uint32_t Lanes);
  /// Ends the phase if no thread is missing.
  void settle();
  /// @}

private:
  struct WarpAtBarrier {
    uint32_t Arrived = 0, Released = 0;
  };

  WarpAtBarrier &getWarp(unsigned Rank, unsigned Warp);

  llvm::SmallVector<llvm::ArrayRef<uint32_t>, 2> Blocks;
  uint32_t Exited = 0;
  uint64_t PhaseChanges = 0;
  /// Those of each block in turn. Empty until the barrier is used.
  std::vector<WarpAtBarrier> Warps;
  bool HasArrivals = false;
  llvm::DenseMap<const char *, uint64_t> MemoryBarriers;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_CLUSTERSTATE_H
