//===- Ordering.cpp - Happens-before, in one cluster ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Checker/Ordering.h"

namespace streamexecutor::ptxcpu {

/// A key is a cluster, an agent and a thread.
constexpr unsigned AgentBits = 3;
/// No thread has this key.
constexpr uint64_t PredecessorKey = uint64_t(1) << 62;
/// A wait that leaves more groups than this pending is taken to leave so many.
constexpr size_t MaxPendingGroups = 256;

void Ordering::Knowledge::join(const Knowledge &Other) {
  Over.join(Other.Over);
  for (unsigned S = 0; S < ScopeCount; ++S) {
    Fenced[S].join(Other.Fenced[S]);
    Observed[S].join(Other.Observed[S]);
  }
}

void Ordering::addBlock(llvm::ArrayRef<uint32_t> Live) {
  BlockOrder &B = Blocks.emplace_back();
  B.Live = Live;
  B.Warps.resize(Live.size());
}

void Ordering::start(uint64_t Number) {
  Cluster = Number;
  Start = ProxyFence = tick();
  for (BlockOrder &B : Blocks) {
    B.Floor = B.ClusterPass = 0;
    B.Common = {};
    B.Brought.clear();
    B.Learners = 0;
    for (; B.Touched; B.Touched &= B.Touched - 1)
      B.Warps[__builtin_ctz(B.Touched)] = {};
  }
  ClusterPhases[0] = ClusterPhases[1] = {};
  MemoryBarriers.clear();
}

Tick Ordering::tick() {
  Now = Ticks.tick(Cluster);
  StartOfTurn = Ticks.getStartOfTurn();
  return Now;
}

static uint64_t makeKey(uint64_t Cluster, Agent By, uint32_t Thread) {
  return (Cluster << AgentBits | static_cast<unsigned>(By))
             << PastAccess::ThreadBits |
         Thread;
}

uint64_t Ordering::getKey(uint32_t Thread, Agent By) const {
  return makeKey(Cluster, By, Thread);
}

Ordering::WarpOrder &Ordering::changeWarp(LaneSet Lanes) {
  BlockOrder &B = Blocks[Lanes.getRank()];
  B.Learners |= 1U << Lanes.getWarp();
  B.Touched |= B.Learners;
  return B.Warps[Lanes.getWarp()];
}

template <typename F>
void Ordering::forEachKnowledge(LaneSet Lanes, F Visit) const {
  const WarpOrder &Warp = getWarp(Lanes);
  Visit(Blocks[Lanes.getRank()].Common);
  Visit(Warp.Common);
  Lanes.Mask &= Warp.HasOwn;
  Lanes.forEach([&](unsigned Lane) { Visit(Warp.Own[Lane]); });
}

static LaneSet getLaneOf(uint32_t Thread) {
  return {Thread & ~(WarpSize - 1), 1U << Thread % WarpSize};
}

Tick Ordering::lookUp(uint32_t Thread, uint64_t Key) const {
  Tick Found = 0;
  forEachKnowledge(getLaneOf(Thread), [&](const Knowledge &K) {
    Found = std::max(Found, K.Over.get(Key));
  });
  return Found;
}

bool Ordering::isAfter(PastAccess Past, const AccessSite &Site,
                       uint32_t Thread) const {
  const uint64_t Maker = Past.When - StartOfTurn <= Now - StartOfTurn
                             ? Cluster
                             : Ticks.getCluster(Past.When);
  if (Maker == Cluster && Site.By == Agent::Thread) {
    // All that is asked about is this cluster's.
    Viewpoint View = getViewpoint(getLaneOf(Thread), /*IsShared=*/false);
    View.StartOfTurn = Start;
    if (View.isSurelyAfter(Past, Thread) ||
        (Site.IsCollective && View.getDistance(Past, Thread) < WarpSize))
      return true;
  }
  return Past.When < lookUp(Thread, makeKey(Maker, Site.By, Past.getThread()));
}

Ordering::Knowledge Ordering::release(LaneSet Lanes, Tick Before) const {
  Knowledge All;
  forEachKnowledge(Lanes, [&](const Knowledge &K) { All.join(K); });
  Clock Own = Clock::ofLanes(getKey(Lanes.First), Lanes.Mask, Before);
  const Tick BlockFloor = Blocks[Lanes.getRank()].Floor,
             WarpFloor = getWarp(Lanes).Floor;
  if (WarpFloor > BlockFloor)
    Own.join(
        Clock::ofRange(getKey(Lanes.First), PastAccess::LaneBits, WarpFloor));
  if (BlockFloor)
    Own.join(Clock::ofRange(getKey(Lanes.getRank() << PastAccess::BlockBits),
                            PastAccess::BlockBits, BlockFloor));
  All.Over.join(Own);
  return All;
}

Ordering::Knowledge Ordering::releaseFenced(LaneSet Lanes) const {
  Knowledge All;
  forEachKnowledge(
      Lanes, [&](const Knowledge &K) { All.Over.join(K.Fenced[BlockScope]); });
  return All;
}

void Ordering::learn(LaneSet Lanes, const Knowledge &News) {
  WarpOrder &Warp = changeWarp(Lanes);
  if (isWholeWarp(Lanes))
    return Warp.Common.join(News);
  Warp.Own.resize(WarpSize);
  Warp.HasOwn |= Lanes.Mask;
  Lanes.forEach([&](unsigned Lane) { Warp.Own[Lane].join(News); });
}

void Ordering::gatherLanes(WarpOrder &Warp) {
  // The lanes' clocks are small, and those of neighbours merge.
  Knowledge All;
  for (; Warp.HasOwn; Warp.HasOwn &= Warp.HasOwn - 1)
    All.join(std::exchange(Warp.Own[__builtin_ctz(Warp.HasOwn)], {}));
  Warp.Common.join(All);
}

//===----------------------------------------------------------------------===//
// Barriers
//===----------------------------------------------------------------------===//

void Ordering::syncWarp(LaneSet Members) {
  if (!isWholeWarp(Members))
    return learn(Members, release(Members, tick()));
  WarpOrder &Warp = changeWarp(Members);
  Warp.Floor = tick();
  gatherLanes(Warp);
}

void Ordering::shareAcquired(LaneSet Members) {
  const WarpOrder &Warp = getWarp(Members);
  if (!(Warp.HasOwn & Members.Mask))
    return;
  if (isWholeWarp(Members))
    return gatherLanes(changeWarp(Members));
  Knowledge All;
  Members.forEach([&](unsigned Lane) { All.join(Warp.Own[Lane]); });
  learn(Members, All);
}

void Ordering::syncBlock(unsigned Rank) {
  BlockOrder &B = Blocks[Rank];
  B.Floor = tick();
  for (; B.Learners; B.Learners &= B.Learners - 1) {
    WarpOrder &Warp = B.Warps[__builtin_ctz(B.Learners)];
    gatherLanes(Warp);
    B.Common.join(std::exchange(Warp.Common, {}));
  }
}

void Ordering::arriveAtBarrier(LaneSet Lanes, unsigned Number) {
  Blocks[Lanes.getRank()].Brought[Number].join(release(Lanes, tick()));
}

void Ordering::completeBarrier(unsigned Rank, unsigned Number,
                               llvm::ArrayRef<uint32_t> Waiters,
                               bool IsForAll) {
  const bool IsHidden = Number >= NamedBarrierCount;
  BlockOrder &B = Blocks[Rank];
  Knowledge All;
  if (const auto Found = B.Brought.find(Number); Found != B.Brought.end())
    All = std::exchange(Found->second, {});
  if (IsForAll && !IsHidden && !All.Over)
    return syncBlock(Rank);

  auto ForEachWarp = [&](auto Visit) {
    for (uint32_t Warp = 0; Warp < B.Live.size(); ++Warp)
      if (Waiters[Warp])
        Visit(LaneSet(Rank * MaxThreadsPerBlock + Warp * WarpSize,
                      Waiters[Warp]));
  };
  if (!IsHidden)
    ForEachWarp([&, Before = tick()](LaneSet Lanes) {
      All.join(release(Lanes, Before));
    });
  ForEachWarp([&](LaneSet Lanes) { learn(Lanes, All); });
}

/// No thread can arrive two phases ahead of one that has yet to pass.
void Ordering::arriveAtCluster(LaneSet Lanes, bool Releases) {
  const uint32_t Odd = changeWarp(Lanes).ClusterParity ^= Lanes.Mask;
  for (const bool IsOdd : {false, true})
    if (const LaneSet Some(Lanes.First, Lanes.Mask & (IsOdd ? Odd : ~Odd));
        Some.Mask)
      ClusterPhases[IsOdd].join(Releases ? release(Some, tick())
                                         : releaseFenced(Some));
}

void Ordering::releaseExited(bool IsOdd) {
  for (uint32_t Rank = 0; Rank < Blocks.size(); ++Rank)
    for (uint32_t Warp = 0; Warp < Blocks[Rank].Warps.size(); ++Warp) {
      const uint32_t Odd = Blocks[Rank].Warps[Warp].ClusterParity;
      if (const LaneSet Exited(Rank * MaxThreadsPerBlock + Warp * WarpSize,
                               ~Blocks[Rank].Live[Warp] & (IsOdd ? ~Odd : Odd));
          Exited.Mask)
        ClusterPhases[IsOdd].join(release(Exited, Now));
    }
}

void Ordering::passCluster(LaneSet Lanes) {
  const uint32_t Odd = getWarp(Lanes).ClusterParity;
  for (const bool IsOdd : {false, true})
    if (const LaneSet Some(Lanes.First, Lanes.Mask & (IsOdd ? Odd : ~Odd));
        Some.Mask) {
      Blocks[Lanes.getRank()].ClusterPass = tick();
      releaseExited(IsOdd);
      learn(Some, ClusterPhases[IsOdd]);
    }
}

void Ordering::arrive(LaneSet Lanes, uint64_t Barrier, bool Releases) {
  MemoryBarriers[Barrier].Pending.join(Releases ? release(Lanes, tick())
                                                : releaseFenced(Lanes));
}

void Ordering::arriveAfterCopies(LaneSet Lanes, uint64_t Barrier) {
  MemoryBarriers[Barrier].Pending.Over.join(
      Clock::ofLanes(getKey(Lanes.First, Agent::Copy), Lanes.Mask, tick()));
}

void Ordering::deliver(uint32_t Number, uint64_t Barrier) {
  // Its accesses have this tick, and those of its next time a later one.
  MemoryBarriers[Barrier].Pending.Over.join(
      Clock::ofRange(getKey(Number, Agent::Delivery), 0, tick() + 1));
}

void Ordering::endPhase(uint64_t Barrier) {
  PhasedBarrier &Known = MemoryBarriers[Barrier];
  Known.Complete = Known.Pending;
}

void Ordering::passPhase(LaneSet Lanes, uint64_t Barrier, bool Acquires) {
  Knowledge News = MemoryBarriers[Barrier].Complete;
  if (!Acquires)
    News.Observed[BlockScope].join(std::exchange(News.Over, {}));
  learn(Lanes, News);
}

//===----------------------------------------------------------------------===//
// Fences and flags
//===----------------------------------------------------------------------===//

void Ordering::fence(LaneSet Lanes, Scope Reach, bool Acquires, bool Releases) {
  const Tick Before = tick();
  Lanes.forEach([&](unsigned Lane) {
    const Knowledge Known = release(Lanes.only(Lane), Before);
    Knowledge News;
    for (unsigned S = 0; Acquires && S <= Reach; ++S)
      News.Over.join(Known.Observed[S]);
    if (Releases) {
      Clock All = Known.Over;
      All.join(News.Over);
      std::fill_n(News.Fenced.begin(), Reach + 1, All);
    }
    learn(Lanes.only(Lane), News);
  });
}

void Ordering::readSignal(LaneSet Lane, const Signal &From, Scope Reach,
                          bool Acquires) {
  const uint64_t Owners[] = {getKey(Lane.getRank()), Cluster};
  Knowledge News;
  for (unsigned S = 0; S <= Reach; ++S)
    if (S == DeviceScope || From.Owners[S] == Owners[S])
      (Acquires ? News.Over : News.Observed[S]).join(From.Released[S]);
  learn(Lane, News);
}

bool Ordering::hasFenced(LaneSet Lane) const {
  bool Has = false;
  forEachKnowledge(
      Lane, [&](const Knowledge &K) { Has = Has || K.Fenced[BlockScope]; });
  return Has;
}

void Ordering::writeSignal(LaneSet Lane, Signal &To, Scope Reach,
                           bool Releases) {
  const uint64_t Owners[] = {getKey(Lane.getRank()), Cluster};
  const Clock All = Releases ? release(Lane, tick()).Over : Clock();
  for (unsigned S = 0; S <= Reach; ++S) {
    if (S != DeviceScope && std::exchange(To.Owners[S], Owners[S]) != Owners[S])
      To.Released[S] = {};
    To.Released[S].join(All);
    forEachKnowledge(
        Lane, [&](const Knowledge &K) { To.Released[S].join(K.Fenced[S]); });
  }
}

//===----------------------------------------------------------------------===//
// Waits for agents, and for the kernel before
//===----------------------------------------------------------------------===//

static unsigned getGroupKind(Agent By) {
  return By == Agent::Copy ? 0 : By == Agent::Product ? 2 : 1;
}

void Ordering::commit(LaneSet Lanes, Agent By) {
  auto &Commits = changeWarp(Lanes).Commits[getGroupKind(By)];
  Commits.resize(WarpSize);
  Lanes.forEach([&, Before = tick()](unsigned Lane) {
    if (Commits[Lane].size() > MaxPendingGroups)
      Commits[Lane].erase(Commits[Lane].begin());
    Commits[Lane].push_back(Before);
  });
}

void Ordering::waitForGroups(LaneSet Lanes, Agent By, uint64_t Left) {
  const auto &Commits = getWarp(Lanes).Commits[getGroupKind(By)];
  Left = std::min<uint64_t>(Left, MaxPendingGroups);
  auto GetOver = [&](unsigned Lane, Agent Which, unsigned Bits) {
    if (Commits.empty() || Commits[Lane].size() <= Left)
      return Clock();
    return Clock::ofRange(getKey(Lanes.First + Lane, Which), Bits,
                          Commits[Lane].rbegin()[Left]);
  };
  // The warpgroup meets next, and then each of its threads may speak for all.
  if (By == Agent::Product)
    return Blocks[Lanes.getRank()]
        .Brought[getWarpgroupBarrier(Lanes.getWarp())]
        .Over.join(GetOver(0, By, PastAccess::LaneBits));
  Lanes.forEach([&](unsigned Lane) {
    Clock Over = GetOver(Lane, By, 0);
    if (By == Agent::BulkWrite)
      Over.join(GetOver(Lane, Agent::BulkRead, 0));
    if (Over)
      learn(Lanes.only(Lane), Over);
  });
}

void Ordering::waitForPredecessor(LaneSet Lanes) {
  learn(Lanes, Clock::ofRange(PredecessorKey, 0, 1));
}

bool Ordering::isAfterPredecessor(uint32_t Thread) const {
  return lookUp(Thread, PredecessorKey);
}

} // namespace streamexecutor::ptxcpu
