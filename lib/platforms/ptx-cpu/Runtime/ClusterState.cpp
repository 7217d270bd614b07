//===- ClusterState.cpp - What a cluster's blocks share -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Runtime/ClusterState.h"
#include "llvm/ADT/STLExtras.h"

#include <utility>

namespace streamexecutor::ptxcpu {

ClusterState::WarpAtBarrier &ClusterState::getWarp(unsigned Rank,
                                                   unsigned Warp) {
  Warps.resize(Blocks.size() * Blocks[0].size());
  return Warps[Rank * Blocks[0].size() + Warp];
}

uint32_t ClusterState::arrive(unsigned Rank, unsigned Warp, uint32_t Lanes) {
  uint32_t &Arrived = getWarp(Rank, Warp).Arrived;
  // Threads that have exited since may be all that the last phase lacked.
  if (Arrived & Lanes)
    settle();
  const uint32_t Again = Arrived & Lanes;
  Arrived |= Lanes;
  HasArrivals = true;
  settle();
  return Again;
}

uint32_t ClusterState::pass(unsigned Rank, unsigned Warp, uint32_t Lanes) {
  WarpAtBarrier &Own = getWarp(Rank, Warp);
  const uint32_t Passed = Own.Released & ~Own.Arrived & Lanes;
  Own.Released &= ~Passed;
  return Passed;
}

void ClusterState::settle() {
  if (!HasArrivals)
    return;
  // The last warp is the likeliest to be missing.
  size_t At = Warps.size();
  for (const llvm::ArrayRef<uint32_t> Block : llvm::reverse(Blocks))
    for (const uint32_t Live : llvm::reverse(Block))
      if (Live & ~Warps[--At].Arrived)
        return;
  for (WarpAtBarrier &Warp : Warps)
    Warp.Released |= std::exchange(Warp.Arrived, 0);
  HasArrivals = false;
  notePhaseChange();
}

} // namespace streamexecutor::ptxcpu
