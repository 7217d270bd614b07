//===- Plan.h - The instructions that the checker watches -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_PLAN_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_PLAN_H

#include "platforms/ptx-cpu/Analysis/RowLayout.h"
#include "platforms/ptx-cpu/Checker/PointerBounds.h"
#include "platforms/ptx-cpu/CodeGen/Monitor.h"
#include "llvm/ADT/BitVector.h"

#include <deque>

namespace streamexecutor::ptxcpu {

/// An instruction that is run through Monitor::run().
struct Watch {
  enum ActionTy : uint8_t {
    /// \name Accesses that generated code makes, at Locate
    /// @{
    Load,
    Store,
    Atomic,
    /// @}
    /// \name Natives, which tell the Monitor of their accesses
    /// @{
    Transfer,
    /// One that moves between memory and registers.
    Matrix,
    /// @}
    /// \name Operations on the mbarrier at Locate
    /// @{
    InitializeBarrier,
    UseBarrier,
    Arrive,
    ArriveAfterCopies,
    TestPhase,
    /// @}
    Fence,
    FenceProxies,
    SyncWarp,
    Shuffle,
    Collective,
    BlockBarrier,
    ArriveAtCluster,
    WaitForCluster,
    Commit,
    WaitForGroups,
    WaitForAllGroups,
    WaitForPredecessor,
    Allocate,
    Free,
  };

  static constexpr uint32_t NoSite = UINT32_MAX;

  /// That of a load, a store or an atomic.
  uint32_t getSite() const { return Action == Load ? Read : Write; }

  bool hasOpenWindow(const BlockState &Block) const {
    return Action == Load && Block.Windows[Read].End;
  }

  ActionTy Action;
  const Instruction *Watched;
  /// That of the next instruction in its block.
  uint32_t NextPosition;
  /// The instruction itself. It has no code if it does nothing.
  const Step *Plain;
  /// Each fills BlockState::Located. The second is for the mbarrier at which a
  /// store or a reduction ends.
  const Step *Locate = nullptr, *LocateBarrier = nullptr;

  /// Its sites. An atomic has only a write.
  uint32_t Read = NoSite, Write = NoSite, BarrierUse = NoSite;
  /// What each lane touches at Locate.
  uint32_t Bytes = 0;
  ptx::Space Where = ptx::Space::Generic;
  bool IsCluster = false;
  /// The register that has its global address.
  unsigned Pointer = PointerBounds::NoRegister;
  bool MayWriteGlobal = false;

  Scope Reach = DeviceScope;
  bool Acquires = false, Releases = false;
  /// Whose groups it commits or waits for.
  Agent By = Agent::Thread;
};

/// What the checker knows of a kernel before it runs.
class CheckPlan {
public:
  /// With \p IsPlain, the checker takes no short cuts.
  CheckPlan(const Program &P, const RowLayout &Rows, const Liveness &Live,
            std::shared_ptr<const Listing> Module, llvm::StringRef KernelName,
            bool IsPlain);

  /// Decodes an instruction into a step, which stays where it is.
  using Compiler = llvm::function_ref<const Step *(const Instruction &)>;

  /// The step to run in place of an instruction, if that is to be watched.
  std::optional<Step> watch(unsigned BlockIndex, size_t Position,
                            Compiler Compile);
  /// Follows the last call of watch().
  Error finish();

  /// Null unless \p S is from watch().
  static const Watch *getWatch(const Step &S);
  const std::deque<Watch> &getWatches() const { return Watches; }

  const Program &getProgram() const { return P; }
  const RowLayout &getRows() const { return Rows; }
  const Liveness &getLiveness() const { return Live; }
  const std::shared_ptr<SiteTable> &getSites() const { return Sites; }
  const Provenance &getProvenance() const { return *Pointers; }
  bool isPlain() const { return IsPlain; }

  /// Whether strong accesses can order anything.
  bool hasFences() const { return HasFences; }
  bool waitsForPredecessor() const { return WaitsForPredecessor; }
  /// Whether a thread may wait for another by polling memory.
  bool polls() const { return IsPolling.any(); }
  /// Whether its clusters cannot wait for each other, and do nothing that lasts
  /// but for weak writes. See Speculation.h.
  bool suitsSpeculation() const { return !IsPlain && !polls() && CanBeUndone; }

  /// Whether no two accesses to shared memory can race, from the barrier for
  /// which the blocks \p Pauses pause until the next. The block is *quiet*
  /// then.
  bool isQuietAfter(llvm::ArrayRef<unsigned> Pauses) const;

private:
  void planAccess(Watch &X, bool IsInPollingLoop, Compiler Compile);
  void planNative(Watch &X);
  void planBarrier(Watch &X, Compiler Compile);
  uint32_t addSite(const Watch &X, AccessKind Kind, Agent By = Agent::Thread);
  void findQuietBlocks();

  const Program &P;
  const RowLayout &Rows;
  const Liveness &Live;
  const bool IsPlain;
  std::shared_ptr<SiteTable> Sites;
  std::unique_ptr<Provenance> Pointers;
  std::deque<Watch> Watches;
  /// One bit for each block.
  llvm::BitVector IsPolling;
  /// For each block, a bit for each kind of access to shared memory that may
  /// come from its start until the next barrier.
  std::vector<uint8_t> SharedKinds;
  bool HasFences = false, WaitsForPredecessor = false, CanBeUndone = true;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_PLAN_H
