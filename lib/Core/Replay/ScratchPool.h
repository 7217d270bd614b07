//===- ScratchPool.h - The memory that bodies allocate ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_REPLAY_SCRATCHPOOL_H
#define STREAMEXECUTOR_LIB_CORE_REPLAY_SCRATCHPOOL_H

#include "Core/Memory/Buffer.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/simple_ilist.h"

namespace streamexecutor::detail {

/// One buffer of a pool. Scripts hold the slot and not its buffer, so the
/// buffer's count of references tells whether the user has dropped it.
struct ScratchSlot final : Object, llvm::ilist_node<ScratchSlot> {
  explicit ScratchSlot(MemoryRange Memory) : Memory(std::move(Memory)) {}

  size_t getBytes() const { return Memory.View.Bytes; }
  bool isDropped() const { return Memory.Base->hasOneReference(); }
  /// Whether a buffer that outlived its body may still need the contents.
  bool holdsResult() const { return HasEscaped && (!IsPooled || !isDropped()); }

  const MemoryRange Memory;
  /// When it was last leased, by the pool's clock.
  uint64_t LeasedAt = 0;
  /// The id of the script that it was leased to, and which allocation that was.
  uint64_t Script = 0;
  size_t Allocation = 0;
  bool IsPooled = true, IsLent = true;
  /// Set if the user held it when its body returned.
  bool HasEscaped = false;
  /// Set if the latest lease was not the first of its run.
  bool IsReused = false;
  /// Set if it was made although another was free.
  bool IsExtra = false;
};

/// Leases slots to one run of a body after another. It is used under a lock, so
/// what it lets go of goes into the caller's Leftovers.
class ScratchPool {
public:
  /// Reuse makes one command wait for another. A pool spends up to this much on
  /// avoiding that, for bodies whose commands need not run in order.
  static constexpr size_t MaxExtraBytes = 8 << 20;

  /// What is to be allocated, if no slot was found.
  struct Shortage {
    size_t Bytes = 0;
    bool IsExtra = false;
  };

  void beginRun(const Timeline &On, Leftovers &Released);
  /// Calls \p Escaped on each slot that the user still holds. False if another
  /// stream has been given one whose earlier use in this run is yet to be
  /// queued.
  bool endRun(llvm::function_ref<void(ScratchSlot &)> Escaped);

  /// What is held when a loop begins is needed in every round, even if the
  /// loop's body drops it. The result is for endLoop().
  uint64_t beginLoop();
  void endLoop(uint64_t Outer) { ReusableFrom = Outer; }

  bool wasLeasedInRun(const ScratchSlot &Slot) const {
    return Slot.LeasedAt > RunBeganAt;
  }

  /// Leases \p Slot, if it is free and suits \p Bytes.
  bool tryLease(ScratchSlot &Slot, size_t Bytes);
  /// Leases any such slot. Failing that, it sets \p Needed.
  ScratchSlot *lease(size_t Bytes, bool MaySpendExtra, Shortage &Needed);
  /// Makes a slot, and leases it.
  ScratchSlot &add(MemoryRange Memory, bool IsExtra);

  /// Null unless \p Memory is a slot's.
  ScratchSlot *find(const Resource *Memory) const {
    const auto Found = Slots.find(Memory);
    return Found == Slots.end() ? nullptr : Found->second.get();
  }

  /// Lets go of the free slots that no script holds.
  void trim(Leftovers &Released);

  /// Any thread may ask.
  size_t getBytes() const { return Bytes.load(std::memory_order_relaxed); }

private:
  using SlotList = llvm::simple_ilist<ScratchSlot>;

  SlotList &getList(const ScratchSlot &Slot);
  /// Frees the slots that have been dropped, if it is time to look.
  void sweep(size_t WantedBytes);
  void makeFree(ScratchSlot &Slot);
  void evict(ScratchSlot &Slot, Leftovers &Released);

  llvm::DenseMap<const Resource *, Ref<ScratchSlot>> Slots;
  SlotList Lent;
  /// By the logarithm of their size, and in the order in which they were freed.
  SlotList Free[64];
  size_t LentCount = 0, LeasesSinceSweep = 0, ExtraBytes = 0;
  std::atomic<size_t> Bytes{0};

  /// The stream of the run, and its device.
  const Timeline *On = nullptr;
  const DeviceImpl *Device = nullptr;
  /// Counts leases.
  uint64_t Clock = 0, RunBeganAt = 0;
  /// A slot that was leased before this is not freed yet.
  uint64_t ReusableFrom = 0;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_REPLAY_SCRATCHPOOL_H
