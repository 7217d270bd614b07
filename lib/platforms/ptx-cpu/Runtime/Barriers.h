//===- Barriers.h - A block's barriers --------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_BARRIERS_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_BARRIERS_H

#include "platforms/ptx-cpu/IR/Program.h"

#include <array>
#include <functional>

namespace streamexecutor::ptxcpu {

constexpr unsigned MaxWarpsPerBlock = MaxThreadsPerBlock / WarpSize;
/// A mask of lanes for each of a block's warps.
using WarpMasks = std::array<uint32_t, MaxWarpsPerBlock>;

/// The barriers that a program names, and a hidden one for each warpgroup. They
/// count whole warps, and a warp has come once all its live lanes have.
class Barriers {
public:
  /// Is told a barrier's number as it completes, the lanes that go on, and
  /// whether it was for the whole block.
  using Listener = std::function<void(unsigned, const WarpMasks &, bool)>;

  struct Tally {
    uint32_t Ayes = 0, Voters = 0;
  };

  struct Arrival {
    unsigned Warp;
    uint32_t Lanes;
    bool Waits = true;
    /// In threads. With none expected, all must come.
    uint32_t Expected = 0;
    Tally Votes = {};
  };

  /// \p Live has the lanes that have not exited, and outlives this. The
  /// listener may be null.
  Barriers(llvm::ArrayRef<uint32_t> Live, Listener OnCompletion)
      : Live(Live), OnCompletion(std::move(OnCompletion)) {}

  void arrive(unsigned Number, const Arrival &Given);
  void meetWarpgroup(unsigned Warp, uint32_t Lanes) {
    arrive(getWarpgroupBarrier(Warp), {Warp, Lanes});
  }

  /// The lanes whose barriers have completed since the last call.
  WarpMasks takeReleased();
  /// Of the barrier that last released \p Warp.
  Tally getTally(unsigned Warp) const { return Tallies[Warp]; }

private:
  struct Barrier {
    /// The lanes that have come, of a warp that has not all come yet.
    WarpMasks Arrived = {};
    WarpMasks Waiters = {};
    uint32_t Count = 0, Expected = 0;
    Tally Votes;
  };

  void settle(unsigned Number);

  llvm::ArrayRef<uint32_t> Live;
  Listener OnCompletion;
  std::array<Barrier, NamedBarrierCount + MaxWarpsPerBlock / WarpsPerGroup> All;
  /// A bit for each barrier that any lane has come to.
  uint32_t InUse = 0;
  WarpMasks Released = {};
  std::array<Tally, MaxWarpsPerBlock> Tallies;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_BARRIERS_H
