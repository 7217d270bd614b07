//===- BlockRunner.h - Running one block at a time --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_BLOCKRUNNER_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_BLOCKRUNNER_H

#include "platforms/ptx-cpu/CodeGen/State.h"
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
  /// The memory that a runner needs.
  static size_t getBytes(const GridState &Grid);

  /// \p Memory is aligned to 1024 bytes.
  BlockRunner(const GridState &Grid, char *Memory, uint32_t Worker);
  BlockRunner(const BlockRunner &) = delete;
  BlockRunner &operator=(const BlockRunner &) = delete;

  void start(const uint32_t (&Index)[3]);

  /// Runs until the block is done or has failed, and then returns true, or
  /// until its threads may be waiting for another block.
  bool run();

  /// \name For call-outs and native steps
  /// @{
  void arrive(Lanes &L);
  /// How many threads voted true at the latest barrier, and how many came.
  void getTally(Lanes &L) const;
  /// Notes the members and the values of lanes that wait for a warp's
  /// operation.
  void offer(Lanes &L);
  /// The values of the lanes that were last admitted.
  void getOffers(Lanes &L) const;
  void testSpace(Lanes &L) const;
  bool isChecked() const { return Grid.Compiled.Form.IsChecked; }
  bool checkAccess(const WarpState &W, unsigned Lane, uint64_t Address,
                   uint64_t Bytes, uint64_t Alignment, ptx::Space Wanted);
  void fail(const WarpState &W, unsigned Lane, const Twine &What);
  /// @}

private:
  static constexpr unsigned BarrierCount = 16;
  using WarpMasks = std::array<uint32_t, MaxThreadsPerBlock / WarpSize>;

  struct Tally {
    uint32_t Ayes = 0, Voters = 0;
  };

  struct Barrier {
    /// The lanes that have come, of a warp that has not all come yet.
    WarpMasks Arrived = {};
    WarpMasks Waiters = {};
    /// In threads, counted by whole warps. With none expected, all must come.
    uint32_t Count = 0, Expected = 0;
    Tally Votes;
  };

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

  /// Lets the waiters at the pauses of one kind run, as far as \p Choose picks
  /// them.
  template <typename F> bool resume(Pause Why, F Choose);
  bool resumeNamedBarriers();
  bool resumeConverging();
  void checkIncomplete(size_t Warp, unsigned Lane);
  void settle(Barrier &B);
  void reportDeadlock();
  void fail(llvm::StringRef Text, unsigned Thread, const Twine &What);
  ptx::Space classify(uint64_t Address, uint64_t Bytes) const;
  void runCode(uint32_t Point, const uint32_t *Masks);

  const GridState &Grid;
  const std::vector<std::pair<unsigned, Pause>> &Pauses;
  BlockState State;
  bool HasStarted = false;
  std::vector<uint32_t> Initial, Live, Waiting, Ready, Admitted;
  std::vector<uint8_t> HasWaiters, IsHeld;
  llvm::SmallVector<uint32_t, 4> ReadyPoints;
  std::vector<Meeting> Meetings;
  std::vector<Barrier> Barriers;
  WarpMasks Released = {};
  std::array<Tally, MaxThreadsPerBlock / WarpSize> Tallies;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_BLOCKRUNNER_H
