//===- Ordering.h - Happens-before, in one cluster --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_ORDERING_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_ORDERING_H

#include "platforms/ptx-cpu/Checker/Calendar.h"
#include "platforms/ptx-cpu/CodeGen/State.h"
#include "llvm/ADT/SmallVector.h"

#include <array>

namespace streamexecutor::ptxcpu {

/// Some lanes of one warp of a cluster.
struct LaneSet {
  LaneSet(uint32_t First, uint32_t Mask) : First(First), Mask(Mask) {}
  LaneSet(const WarpState &W, uint32_t Mask)
      : First(W.Block->ClusterRank << PastAccess::BlockBits |
              W.Warp << PastAccess::LaneBits),
        Mask(Mask) {}

  unsigned getRank() const { return First >> PastAccess::BlockBits; }
  unsigned getWarp() const { return First % MaxThreadsPerBlock / WarpSize; }
  LaneSet only(unsigned Lane) const { return {First, 1U << Lane}; }
  template <typename F> void forEach(F Visit) const {
    for (uint32_t Rest = Mask; Rest; Rest &= Rest - 1)
      Visit(static_cast<unsigned>(__builtin_ctz(Rest)));
  }

  /// The number of the thread in lane 0.
  uint32_t First;
  uint32_t Mask;
};

/// What strong writes have released at one address.
struct Signal {
  std::array<Clock, ScopeCount> Released;
  /// The block and the cluster that the first two are for.
  uint64_t Owners[DeviceScope] = {};
};

/// What tells, with no look at a clock, that an access is over for a warp.
struct Viewpoint {
  /// Whether \p Past is no access, or was made by \p Thread itself or before a
  /// barrier that it was at. There are no branches, so that loops vectorize.
  uint32_t isSurelyAfter(PastAccess Past, uint32_t Thread) const {
    const auto Distance = static_cast<int32_t>(getDistance(Past, Thread));
    return uint32_t(Distance == 0) | uint32_t(Past.When < Oldest) |
           (uint32_t(Distance < int32_t{WarpSize}) &
            uint32_t(Past.When < WarpFloor)) |
           (uint32_t(Distance < int32_t{MaxThreadsPerBlock}) &
            uint32_t(Past.When < BlockFloor));
  }

  /// It has a higher bit for each wider group that parts the two: the lane, the
  /// warp, the block, an agent, and what may be another cluster.
  uint32_t getDistance(PastAccess Past, uint32_t Thread) const {
    constexpr uint32_t Far = 1 << PastAccess::SiteShift;
    return ((Past.Who ^ Thread) & (Far - 1)) |
           uint32_t(Past.When - StartOfTurn > Now - StartOfTurn) * Far;
  }

  /// What is older than this does not count.
  Tick Oldest;
  /// The cluster owns these two ticks, and all between them.
  Tick StartOfTurn, Now;
  /// The latest barrier of the whole block, and of the block or the whole warp.
  Tick BlockFloor, WarpFloor;
};

/// Follows the synchronization of a cluster's threads, by the PTX memory model.
///
/// It also accepts three things that work on a GPU, and that NVIDIA's own code
/// counts on. A fence and its flag may be in different threads, with a barrier
/// between them. A shuffle or a vote passes on what one lane has acquired. And
/// a thread that has exited has come to every barrier.
class Ordering {
public:
  explicit Ordering(Calendar &Ticks) : Ticks(Ticks) {}

  /// \p Live has, for each warp, the lanes that have not exited.
  void addBlock(llvm::ArrayRef<uint32_t> Live);
  /// Begins anew, for the cluster with this number.
  void start(uint64_t Number);

  uint64_t getCluster() const { return Cluster; }
  Tick getNow() const { return Now; }

  /// \name Questions
  /// @{
  /// Shared memory has nothing from before the cluster's start.
  Viewpoint getViewpoint(LaneSet Lanes, bool IsShared) const {
    const BlockOrder &B = Blocks[Lanes.getRank()];
    return {IsShared ? Start : 1, StartOfTurn, Now, B.Floor,
            std::max(B.Floor, B.Warps[Lanes.getWarp()].Floor)};
  }
  /// Whether \p Past, of \p Site, happens before what \p Thread does now.
  bool isAfter(PastAccess Past, const AccessSite &Site, uint32_t Thread) const;
  /// Whether \p Past is surely of another cluster.
  bool isOutsideLifetime(PastAccess Past) const {
    return Past.When < Start || Past.When > Now;
  }
  /// Whether some lanes of the warp know more than others.
  bool lanesDiffer(LaneSet Lanes) const { return getWarp(Lanes).HasOwn; }
  /// @}

  /// \name Barriers
  /// @{
  void syncWarp(LaneSet Members);
  /// It does not order the lanes' own accesses.
  void shareAcquired(LaneSet Members);
  void syncBlock(unsigned Rank);
  /// For lanes that do not wait at the barrier.
  void arriveAtBarrier(LaneSet Lanes, unsigned Number);
  /// \p Waiters has a mask for each warp. A warpgroup's hidden barrier orders
  /// nothing but its products.
  void completeBarrier(unsigned Rank, unsigned Number,
                       llvm::ArrayRef<uint32_t> Waiters, bool IsForAll);
  void arriveAtCluster(LaneSet Lanes, bool Releases);
  void passCluster(LaneSet Lanes);
  /// When a thread of the block last passed the cluster's barrier, or zero.
  Tick getClusterPass(unsigned Rank) const { return Blocks[Rank].ClusterPass; }
  /// @}

  /// \name Mbarriers, by their addresses
  /// @{
  void arrive(LaneSet Lanes, uint64_t Barrier, bool Releases);
  void arriveAfterCopies(LaneSet Lanes, uint64_t Barrier);
  /// Delivery number \p Number is about to make its accesses.
  void deliver(uint32_t Number, uint64_t Barrier);
  void endPhase(uint64_t Barrier);
  void passPhase(LaneSet Lanes, uint64_t Barrier, bool Acquires);
  /// @}

  /// \name Fences and flags
  /// @{
  void fence(LaneSet Lanes, Scope Reach, bool Acquires, bool Releases);
  void readSignal(LaneSet Lane, const Signal &From, Scope Reach, bool Acquires);
  /// Whether a strong write by \p Lane would release anything.
  bool hasFenced(LaneSet Lane) const;
  void writeSignal(LaneSet Lane, Signal &To, Scope Reach, bool Releases);

  void fenceProxies() { ProxyFence = tick(); }
  /// Whether no thread has fenced the proxies since.
  bool lacksProxyFence(PastAccess Past) const {
    return Past.When >= ProxyFence;
  }
  /// @}

  /// \name Groups of asynchronous operations
  /// An Agent::BulkWrite stands for both sides of its copies.
  /// @{
  void commit(LaneSet Lanes, Agent By);
  /// Waits for all but the latest \p Left groups.
  void waitForGroups(LaneSet Lanes, Agent By, uint64_t Left);
  /// @}

  /// \name The kernel before a programmatic launch
  /// @{
  void waitForPredecessor(LaneSet Lanes);
  bool isAfterPredecessor(uint32_t Thread) const;
  /// @}

private:
  struct Knowledge {
    void join(const Knowledge &Other);

    Clock Over;
    /// What a relaxed write releases, thanks to an earlier fence.
    std::array<Clock, ScopeCount> Fenced;
    /// What relaxed reads have seen released, and a later fence acquires.
    std::array<Clock, ScopeCount> Observed;
  };

  /// A thread knows what its block, its warp and its own lane do.
  struct WarpOrder {
    Tick Floor = 0;
    Knowledge Common;
    /// The lanes that have anything in Own, which is empty or has them all.
    uint32_t HasOwn = 0;
    std::vector<Knowledge> Own;
    /// The lanes that have come to the cluster's barrier an odd number of
    /// times.
    uint32_t ClusterParity = 0;
    /// When each lane committed its latest groups of copies, of bulk copies and
    /// of products. Each is empty or has all lanes.
    std::array<std::vector<llvm::SmallVector<Tick, 4>>, 3> Commits;
  };

  struct BlockOrder {
    llvm::ArrayRef<uint32_t> Live;
    Tick Floor = 0, ClusterPass = 0;
    Knowledge Common;
    std::vector<WarpOrder> Warps;
    /// The warps that may know more than Common, and those that ever did.
    uint32_t Learners = 0, Touched = 0;
    /// What those who do not wait have brought to each barrier.
    llvm::SmallDenseMap<unsigned, Knowledge, 1> Brought;
  };

  struct PhasedBarrier {
    /// All that has been released to it, and that as of its last phase's end.
    Knowledge Pending, Complete;
  };

  Tick tick();
  uint64_t getKey(uint32_t Thread, Agent By = Agent::Thread) const;
  const WarpOrder &getWarp(LaneSet Lanes) const {
    return Blocks[Lanes.getRank()].Warps[Lanes.getWarp()];
  }
  WarpOrder &changeWarp(LaneSet Lanes);
  bool isWholeWarp(LaneSet Lanes) const {
    return !(Blocks[Lanes.getRank()].Live[Lanes.getWarp()] & ~Lanes.Mask);
  }
  Tick lookUp(uint32_t Thread, uint64_t Key) const;
  /// Calls \p Visit on all that any of the lanes knows.
  template <typename F> void forEachKnowledge(LaneSet Lanes, F Visit) const;
  /// All that the lanes know, their own accesses up to \p Before included.
  Knowledge release(LaneSet Lanes, Tick Before) const;
  /// What an operation with no order of its own releases.
  Knowledge releaseFenced(LaneSet Lanes) const;
  void learn(LaneSet Lanes, const Knowledge &News);
  void learn(LaneSet Lanes, const Clock &Over) { learn(Lanes, {Over, {}, {}}); }
  /// Has the lanes that exited in place of arriving release to a phase.
  void releaseExited(bool IsOdd);
  static void gatherLanes(WarpOrder &Warp);

  Calendar &Ticks;
  uint64_t Cluster = 0;
  Tick Start = 0, StartOfTurn = 0, Now = 0, ProxyFence = 0;
  llvm::SmallVector<BlockOrder, 1> Blocks;
  /// What has been released to the cluster's barrier in even and odd phases.
  Knowledge ClusterPhases[2];
  llvm::DenseMap<uint64_t, PhasedBarrier> MemoryBarriers;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_ORDERING_H
