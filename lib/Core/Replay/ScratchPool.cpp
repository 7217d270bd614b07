//===- ScratchPool.cpp - The memory that bodies allocate ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Replay/ScratchPool.h"
#include "llvm/Support/MathExtras.h"

namespace streamexecutor::detail {

/// A slot serves a request of down to this fraction of its size.
constexpr size_t MaxSlotRatio = 4;
/// How many slots of one size class a request looks at.
constexpr size_t MaxSlotsTried = 8;

ScratchPool::SlotList &ScratchPool::getList(const ScratchSlot &Slot) {
  return Slot.IsLent ? Lent : Free[llvm::Log2_64(Slot.getBytes())];
}

void ScratchPool::makeFree(ScratchSlot &Slot) {
  Lent.remove(Slot);
  --LentCount;
  Slot.IsLent = Slot.HasEscaped = false;
  getList(Slot).push_back(Slot);
}

void ScratchPool::evict(ScratchSlot &Slot, Leftovers &Released) {
  getList(Slot).remove(Slot);
  LentCount -= Slot.IsLent;
  ExtraBytes -= Slot.IsExtra ? Slot.getBytes() : 0;
  Bytes -= Slot.getBytes();
  Slot.IsPooled = false;
  Released.emplace_back(&Slot);
  Slots.erase(Slot.Memory.Base.get());
}

void ScratchPool::beginRun(const Timeline &Stream, Leftovers &Released) {
  On = &Stream;
  RunBeganAt = ++Clock;
  ReusableFrom = 0;
  // What outlived its body is an ordinary buffer from now on, which this run
  // may take as its input.
  for (ScratchSlot &Slot : llvm::make_early_inc_range(Lent))
    if (Slot.isDropped())
      makeFree(Slot);
    else
      evict(Slot, Released);
  if (std::exchange(Device, &On->getDevice()) != &On->getDevice())
    for (SlotList &List : Free)
      while (!List.empty())
        evict(List.front(), Released);
}

/// Whether a stream besides \p On has used \p Memory since it was renewed.
static bool isUsedElsewhere(Buffer &Memory, const Timeline &On) {
  // Renewing clears each stamp but the first, which has passed unless it is
  // On's.
  const StampList All = Memory.getStamps();
  return !Memory.getPendingStamps(&On).empty() ||
         llvm::any_of(llvm::drop_begin(All), [&](const Stamp &S) {
           return S.Last && S.On.get() != &On;
         });
}

bool ScratchPool::endRun(llvm::function_ref<void(ScratchSlot &)> Escaped) {
  bool IsSound = true;
  for (ScratchSlot &Slot : llvm::make_early_inc_range(Lent)) {
    if (Slot.isDropped()) {
      makeFree(Slot);
      continue;
    }
    Slot.HasEscaped = true;
    Escaped(Slot);
    IsSound &= !Slot.IsReused || !isUsedElsewhere(*Slot.Memory.Base, *On);
  }
  return IsSound;
}

void ScratchPool::sweep(size_t WantedBytes) {
  // No one says when a buffer is dropped. With many lent, looking at each of
  // them for every small request would be quadratic.
  constexpr size_t Stride = 64;
  if (++LeasesSinceSweep * Stride < LentCount && WantedBytes < Bytes / Stride)
    return;
  LeasesSinceSweep = 0;
  for (ScratchSlot &Slot : llvm::make_early_inc_range(Lent))
    if (Slot.LeasedAt >= ReusableFrom && Slot.isDropped())
      makeFree(Slot);
}

uint64_t ScratchPool::beginLoop() {
  sweep(0);
  return std::exchange(ReusableFrom, ++Clock);
}

bool ScratchPool::tryLease(ScratchSlot &Slot, size_t Wanted) {
  if (!Slot.IsPooled || Wanted > Slot.getBytes() ||
      Wanted < Slot.getBytes() / MaxSlotRatio ||
      (Slot.IsLent && Slot.LeasedAt < ReusableFrom) || !Slot.isDropped() ||
      !Slot.Memory.Base->tryRenew(*On))
    return false;
  getList(Slot).remove(Slot);
  LentCount += !std::exchange(Slot.IsLent, true);
  Lent.push_back(Slot);
  Slot.IsReused = std::exchange(Slot.LeasedAt, ++Clock) > RunBeganAt;
  return true;
}

ScratchSlot *ScratchPool::lease(size_t Wanted, bool MaySpendExtra,
                                Shortage &Needed) {
  sweep(Wanted);
  Needed = {Wanted, false};
  MaySpendExtra &= Wanted <= MaxExtraBytes - ExtraBytes;
  const size_t Class = llvm::Log2_64(Wanted),
               End = std::min(Class + llvm::Log2_64(MaxSlotRatio) + 1,
                              std::size(Free));
  for (size_t Each = Class ? Class - 1 : 0; Each < End; ++Each) {
    size_t Tried = 0;
    for (ScratchSlot &Slot : Free[Each]) {
      if (++Tried > MaxSlotsTried)
        break;
      const bool WasUsed = wasLeasedInRun(Slot);
      // If a body's requests keep growing, its slots grow geometrically, and so
      // add up to a multiple of the largest.
      if (Slot.getBytes() < Wanted) {
        if (WasUsed && !MaySpendExtra)
          Needed.Bytes = std::max(Needed.Bytes, Slot.getBytes() / 2 * 3);
      } else if (WasUsed && MaySpendExtra) {
        Needed.IsExtra = true;
      } else if (tryLease(Slot, Wanted)) {
        return &Slot;
      }
    }
  }
  return nullptr;
}

ScratchSlot &ScratchPool::add(MemoryRange Memory, bool IsExtra) {
  auto *Slot = new ScratchSlot(std::move(Memory));
  Slots[Slot->Memory.Base.get()] = Slot;
  Lent.push_back(*Slot);
  ++LentCount;
  Slot->LeasedAt = ++Clock;
  Slot->IsExtra = IsExtra && Slot->getBytes() <= MaxExtraBytes - ExtraBytes;
  ExtraBytes += Slot->IsExtra ? Slot->getBytes() : 0;
  Bytes += Slot->getBytes();
  return *Slot;
}

void ScratchPool::trim(Leftovers &Released) {
  if (Slots.size() == LentCount)
    return;
  for (SlotList &List : Free)
    for (ScratchSlot &Slot : llvm::make_early_inc_range(List))
      if (Slot.hasOneReference())
        evict(Slot, Released);
}

} // namespace streamexecutor::detail
