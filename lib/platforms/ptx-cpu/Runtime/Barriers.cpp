//===- Barriers.cpp - A block's barriers ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Runtime/Barriers.h"

#include <algorithm>
#include <cassert>
#include <utility>

namespace streamexecutor::ptxcpu {

void Barriers::arrive(unsigned Number, const Arrival &Given) {
  assert(Number < All.size() && "there is no such barrier");
  Barrier &B = All[Number];
  B.Expected = Given.Expected;
  B.Arrived[Given.Warp] |= Given.Lanes;
  B.Waiters[Given.Warp] |= Given.Waits ? Given.Lanes : 0;
  B.Votes.Ayes += Given.Votes.Ayes;
  B.Votes.Voters += Given.Votes.Voters;
  InUse |= 1U << Number;
  settle(Number);
}

void Barriers::settle(unsigned Number) {
  Barrier &B = All[Number];
  size_t Begin = 0, End = Live.size();
  if (Number >= NamedBarrierCount) {
    Begin = size_t(Number - NamedBarrierCount) * WarpsPerGroup;
    End = std::min(End, Begin + WarpsPerGroup);
  }
  uint32_t LiveWarps = 0, Early = 0;
  for (size_t Warp = Begin; Warp < End; ++Warp) {
    LiveWarps += Live[Warp] != 0;
    if (B.Arrived[Warp] && !(Live[Warp] & ~B.Arrived[Warp])) {
      B.Arrived[Warp] = 0;
      B.Count += WarpSize;
    }
    Early |= B.Arrived[Warp];
  }
  if (!B.Count || B.Count < (B.Expected ? B.Expected : LiveWarps * WarpSize))
    return;
  WarpMasks Freed = {};
  for (size_t Warp = Begin; Warp < End; ++Warp)
    if (B.Waiters[Warp] && !B.Arrived[Warp]) {
      Released[Warp] |= Freed[Warp] = std::exchange(B.Waiters[Warp], 0);
      Tallies[Warp] = B.Votes;
    }
  if (OnCompletion)
    OnCompletion(Number, Freed,
                 !B.Expected || B.Count == Live.size() * WarpSize);
  B.Count = 0;
  B.Votes = {};
  if (!Early)
    InUse &= ~(1U << Number);
}

WarpMasks Barriers::takeReleased() {
  // Threads that have exited since may be all that a barrier lacked.
  for (uint32_t Rest = InUse; Rest; Rest &= Rest - 1)
    settle(__builtin_ctz(Rest));
  return std::exchange(Released, {});
}

} // namespace streamexecutor::ptxcpu
