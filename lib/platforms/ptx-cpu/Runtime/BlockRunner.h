//===- BlockRunner.h - Running one block at a time --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_BLOCKRUNNER_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_BLOCKRUNNER_H

#include "platforms/ptx-cpu/Checker/ClusterChecker.h"
#include "platforms/ptx-cpu/CodeGen/State.h"
#include "platforms/ptx-cpu/Matrices/KeptFactors.h"
#include "platforms/ptx-cpu/Runtime/Barriers.h"
#include "platforms/ptx-cpu/Runtime/ClusterState.h"
#include "platforms/ptx-cpu/Runtime/Kernel.h"

namespace streamexecutor::ptxcpu {

/// What all of a launch's blocks share.
struct GridState {
  const Kernel &Source;
  const CompiledKernel &Compiled;
  /// With what every block has in common filled in.
  BlockState Common;
  uint32_t ThreadCount;
  /// Loses the device.
  llvm::function_ref<void(const std::string &)> Fail;
};

/// Holds a block's memory, and decides which of its threads run next.
class BlockRunner {
public:
  /// The memory that a runner needs, in multiples of 1024 bytes.
  static size_t getSharedBytes(const GridState &Grid);
  static size_t getPrivateBytes(const GridState &Grid);

  /// It becomes the next block of \p Cluster. \p Shared and \p Private are
  /// aligned to 1024 bytes.
  BlockRunner(const GridState &Grid, ClusterState &Cluster, char *Shared,
              char *Private, uint32_t Worker);
  BlockRunner(const BlockRunner &) = delete;
  BlockRunner &operator=(const BlockRunner &) = delete;

  /// Returns false if there is too little memory.
  bool attach(ClusterChecker &Watcher) {
    Checker = &Watcher;
    return Watcher.addBlock(State);
  }

  void start(const uint32_t (&ClusterIndex)[3]);

  enum class Progress {
    /// All threads have exited, or the block has failed.
    Done,
    /// They can go on, but may be waiting for another block.
    Polling,
    /// None can go on until a barrier's phase changes.
    Asleep,
  };
  /// Runs until the block is done, or others should have a turn.
  Progress run();

  /// Fails the block if a thread pauses for \p Why, at an instruction whose
  /// spelling begins with \p Prefix. Returns whether one does.
  bool reportDeadlock(Pause Why, llvm::StringRef Prefix,
                      llvm::StringRef Barrier);

  /// \name For call-outs and native steps
  /// @{
  ClusterState &getCluster() const { return Cluster; }
  void arrive(Lanes &L);
  void meetWarpgroup(const WarpState &W) {
    Named->meetWarpgroup(W.Warp, W.Mask);
  }
  /// How many threads voted true at the latest barrier, and how many came.
  void getTally(Lanes &L) const;
  /// Notes the members and the values of lanes that wait for a warp's
  /// operation.
  void offer(Lanes &L);
  /// The values of the lanes that were last admitted.
  void getOffers(Lanes &L) const;
  void testSpace(Lanes &L) const;
  AccessVerdict inspect(const WarpState &W, unsigned Lane,
                        const AccessRequest &Wanted) const;
  bool checkAccess(const WarpState &W, unsigned Lane,
                   const AccessRequest &Wanted);
  unsigned getThread(const WarpState &W, unsigned Lane) const;
  void fail(const WarpState &W, unsigned Lane, const Twine &What);
  void failAtBarrier(const WarpState &W, unsigned Lane, const Twine &What);
  /// @}

private:
  /// A warp's lanes that wait for its operations.
  struct Meeting {
    /// The lanes whose members all wait with them.
    uint32_t findComplete(const Program &P, uint32_t Live) const;

    uint32_t Waiters = 0;
    /// Those of them that wait for a `bar.warp.sync`.
    uint32_t AtBarrier = 0;
    /// Each one's mask, and the origin of its operation.
    std::array<uint32_t, WarpSize> Members, Origins;
    /// Lanes that go first may offer anew before the rest have read, so what is
    /// read is a copy.
    std::array<uint64_t, WarpSize> Offered, Shown;
  };

  /// Calls Visit(Point, Why) for each pause that has waiters.
  template <typename F> void forEachWaitingPoint(F Visit) const;
  /// Lets the waiters at the pauses of one kind run, as far as \p Choose picks
  /// them.
  template <typename F> bool resume(Pause Why, F Choose);
  bool resumeNamedBarriers();
  bool resumeConverging();
  bool resumeSleepers();
  bool passPlainBarriers();
  /// Tells the checker that all waiters are about to pass barrier 0.
  void notePlainBarrier();
  /// Runs a block whose warps may split.
  Progress schedule();
  void checkIncomplete(size_t Warp, unsigned Lane);
  void fail(llvm::StringRef Text, unsigned Thread, const Twine &What);
  void failAtBarrier(llvm::StringRef Text, unsigned Thread, const Twine &What);
  /// The rank of the block in whose shared memory the bytes lie, if any.
  std::optional<unsigned> findOwner(uint64_t Address, uint64_t Bytes) const;
  ptx::Space classify(uint64_t Address, uint64_t Bytes) const;
  void runCode(uint32_t Point, const uint32_t *Masks);

  const GridState &Grid;
  ClusterState &Cluster;
  const std::vector<std::pair<unsigned, Pause>> &Pauses;
  BlockState State;
  uint32_t PlaceInCluster[3];
  bool HasStarted = false;
  /// ClusterState::countPhaseChanges(), when the sleepers last ran.
  uint64_t PhaseChangesSeen = 0;
  std::vector<uint32_t> Initial, Live, Waiting, Ready, Admitted;
  std::vector<uint8_t> HasWaiters, IsHeld;
  llvm::SmallVector<uint32_t, 4> ReadyPoints;
  std::vector<Meeting> Meetings;
  /// Null unless Program::HasNamedBarriers.
  std::unique_ptr<Barriers> Named;
  KeptFactors Factors;
  ClusterChecker *Checker = nullptr;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_BLOCKRUNNER_H
