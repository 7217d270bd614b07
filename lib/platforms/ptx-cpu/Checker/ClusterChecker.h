//===- ClusterChecker.h - Checking what one cluster does --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_CLUSTERCHECKER_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_CLUSTERCHECKER_H

#include "platforms/ptx-cpu/Checker/Races.h"
#include "platforms/ptx-cpu/Checker/ValueTracker.h"

namespace streamexecutor::ptxcpu {

/// Runs the watched instructions of one cluster after another, and hands what
/// they do to the parts that judge it. Accesses.cpp has those that touch
/// memory.
class ClusterChecker final : public Monitor {
public:
  /// All of the cluster's own memory, and nothing else, lies in \p Own.
  ClusterChecker(LaunchChecker &Launch, llvm::ArrayRef<char> Own)
      : Launch(Launch), Order(Launch.Ticks), Spaces(Launch, Order, Own),
        Races(Launch, Order, Spaces), Values(Launch, Order, Spaces) {}

  /// \name For the scheduler
  /// @{
  /// Returns false if there is too little memory.
  bool addBlock(BlockState &Block);
  /// \p Number counts the grid's clusters.
  void start(uint64_t Number);
  void finish() { Races.finish(); }

  /// All of the block's threads go on from barrier 0. \p Pauses are the blocks
  /// of the program in which they wait.
  void passBarrier(unsigned Rank, llvm::ArrayRef<unsigned> Pauses);
  void arriveAtBarrier(const WarpState &W, unsigned Number) {
    Order.arriveAtBarrier({W, W.Mask}, Number);
  }
  void completeBarrier(unsigned Rank, unsigned Number,
                       llvm::ArrayRef<uint32_t> Waiters, bool IsForAll);

  void noteExit(unsigned Rank);

  /// Reports that a thread breaks the rules of a barrier, as \p What says.
  void reportMisuse(uint32_t Thread, llvm::StringRef Spelling,
                    const Twine &What);
  /// @}

  /// \name For the interpreter
  /// @{
  UndefinedValues &getUndefined(const WarpState &W) {
    return getWarp(W).Undefined;
  }
  /// Fails the block if a speculation has been abandoned. Returns whether the
  /// block has failed.
  bool mustStop(const WarpState &W) const {
    if (LLVM_UNLIKELY(Launch.isAbandoned()))
      W.Block->HasFailed = true;
    return W.Block->HasFailed;
  }
  /// The warp comes to block \p Index of the program. Returns whether it has
  /// undefined values that are still needed.
  bool enter(WarpState &W, unsigned Index) {
    Races.noteVisit({W, W.Mask}, Index);
    if (LLVM_LIKELY(W.Undefined->empty()))
      return false;
    W.Undefined->prune(~W.Block->Live[W.Warp], W.Mask,
                       Launch.Plan.getLiveness().getLiveIn(Index));
    return !W.Undefined->empty();
  }
  /// Runs block \p Index from W.Position on, one of its \p Steps at a time, and
  /// follows the undefined values. Returns false if the block has failed.
  bool runTracking(WarpState &W, unsigned Index, const Step *Steps);
  /// @}

  bool run(WarpState &W, const Watch &X) override;
  bool admit(const WarpState &W, unsigned Lane,
             const AccessRequest &Wanted) override;
  void noteRead(const WarpState &W, unsigned Lane, const char *At,
                uint64_t Bytes) override;
  void noteWrite(const WarpState &W, unsigned Lane, char *At, uint64_t Bytes,
                 const char *Value) override;
  void noteCopy(const WarpState &W, unsigned Lane, char *To, const char *From,
                uint64_t Bytes) override;
  void noteDelivery(const WarpState &W, unsigned Lane,
                    const char *Barrier) override;
  void noteEndOfPhase(const char *Barrier) override {
    Order.endPhase(reinterpret_cast<uintptr_t>(Barrier));
  }

private:
  struct CheckedWarp {
    UndefinedValues Undefined;
    /// The lanes that wait at an aligned barrier, and its spelling.
    uint32_t AtBarrier = 0;
    llvm::StringRef Barrier;
    /// The latest store that other lanes made meanwhile, if those have not come
    /// since, and one of those lanes.
    const Watch *Beyond = nullptr;
    unsigned Skipper = 0;
    /// Lanes whose `bar.warp.sync` took effect when other members ran theirs.
    uint32_t Synced = 0;
  };

  struct CheckedBlock {
    std::vector<CheckedWarp> Warps;
    /// The latest access to its shared memory from each other block.
    llvm::SmallDenseMap<unsigned, PastAccess, 1> Visits;
  };

  CheckedWarp &getWarp(const WarpState &W) {
    return Blocks[W.Block->ClusterRank].Warps[W.Warp];
  }

  void useOperands(WarpState &W, const Watch &X);
  void synchronize(WarpState &W, const Watch &X);
  void checkMembers(const WarpState &W, const Instruction &I);
  void syncWarp(const WarpState &W, const Instruction &I);
  void checkAlignment(const WarpState &W, const Instruction &I);
  void checkSkipping(const WarpState &W, const Watch &Store);
  /// The active lanes are about to touch the shared memory of another block.
  void checkPeer(const WarpState &W, unsigned Rank);
  void allocate(WarpState &W, const Instruction &I);
  void free(WarpState &W, const Instruction &I);

  /// \name In Accesses.cpp
  /// @{
  void access(WarpState &W, const Watch &X);
  /// As mustStop(), but it first abandons a speculation that could not undo the
  /// access.
  bool mustSkip(const WarpState &W, const MemoryPlace &Place, bool IsWrite);
  /// All of the active lanes' bytes lie in \p Place.
  void accessPlace(WarpState &W, const Watch &X, const MemoryPlace &Place);
  void findRaces(const WarpState &W, const Watch &X, const MemoryPlace &Place);
  void findSignalsAndRaces(const WarpState &W, const Watch &X,
                           const MemoryPlace &Place);
  void followValues(WarpState &W, const Watch &X, const MemoryPlace &Place);
  bool keepsValue(const WarpState &W, const Instruction &Store, unsigned Lane,
                  uint64_t Address, unsigned Bytes) const;
  void useBarriers(WarpState &W, const Watch &X);
  /// Checks one lane's access at a site of the current watch, which has been
  /// admitted. Gives its place.
  MemoryPlace checkOne(const WarpState &W, unsigned Lane, uint32_t Site,
                       const char *At, uint64_t Bytes,
                       const char *Value = nullptr);
  /// @}

  LocatedAccess Located = {};
  LaunchChecker &Launch;
  Ordering Order;
  AddressSpaces Spaces;
  RaceFinder Races;
  ValueTracker Values;
  llvm::SmallVector<CheckedBlock, 1> Blocks;
  /// Those in shared memory, by their addresses.
  llvm::DenseMap<uint64_t, Signal> Signals;

  /// The instruction that is running, and its latest delivery's number.
  const Watch *Current = nullptr;
  uint32_t Delivery = 0;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_CLUSTERCHECKER_H
