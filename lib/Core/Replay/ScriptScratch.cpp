//===- ScriptScratch.cpp - The memory that a script's body allocated ------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Command/CopyPlan.h"
#include "Core/Queue/Queue.h"
#include "Core/Replay/Script.h"

namespace streamexecutor::detail {

void Script::addLease(ScratchSlot &Slot, size_t Bytes, MemoryRange &Range) {
  Slot.Script = Id;
  Slot.Allocation = NextLease;
  Leases.resize(std::max(Leases.size(), NextLease + 1));
  const Lease Made = {&Slot, Bytes,
                      Open.empty() ? std::optional(Next) : std::nullopt, false};
  if (std::exchange(Leases[NextLease++], Made).Slot != &Slot) {
    hold(*Slot.Memory.Base);
    HasNewResources = true;
  }
  Slot.Memory.Base->setAllocatedBytes(Bytes);
  Range = Slot.Memory;
  Range.View.Bytes = Bytes;
}

ScratchPool::Shortage Script::takeScratch(size_t Bytes, bool IsFrugal,
                                          MemoryRange &Range,
                                          Leftovers &Released) {
  const Lease Last = NextLease < Leases.size() ? Leases[NextLease] : Lease();
  ScratchPool::Shortage Needed = {Bytes, false};
  ScratchSlot *Slot = Last.Slot;
  // A result takes its slot out of the pool, so it gets one of its own.
  const bool IsResult = NextLease < ResultBytes.size() &&
                        ResultBytes[NextLease] == Bytes && !IsFrugal;
  if (!Slot || (IsResult && Pool.wasLeasedInRun(*Slot)) ||
      !Pool.tryLease(*Slot, Bytes)) {
    if (IsResult)
      return Needed;
    Slot = Pool.lease(Bytes, !IsInOrder && !IsFrugal, Needed);
  }
  if (Slot) {
    addLease(*Slot, Bytes, Range);
    return {};
  }
  // The last run's scratch makes way, so that both sizes are not needed at
  // once.
  if (Last.Slot)
    forgetRest(Released);
  return IsFrugal ? ScratchPool::Shortage{Bytes, false} : Needed;
}

void Script::addScratch(MemoryRange Memory, bool IsExtra, size_t Bytes,
                        MemoryRange &Range) {
  addLease(Pool.add(std::move(Memory), IsExtra), Bytes, Range);
}

Error Script::protectResults(Queue &On, const Operation &Op,
                             Leftovers &Released) {
  llvm::SmallVector<std::pair<Lease *, MemoryRange>, 0> Saved;
  for (Lease &Each : Leases) {
    if (!Each.Slot->holdsResult())
      continue;
    if (Each.Slot->Script != Id)
      return invalidArgument(
          "the graph's scratch memory now holds a buffer that outlived the "
          "body of a graph that shares it; replay it with its body");
    if (Each.IsOverwritten && Each.Position)
      if (Error E = On.allocate(
              Each.Bytes, Saved.emplace_back(&Each, MemoryRange()).second))
        return E;
  }
  if (LLVM_LIKELY(Saved.empty()))
    return Error::success();

  std::vector<std::unique_ptr<Entry>> Old = std::exchange(Entries, {});
  auto AddCopy = [&](const MemoryRange &From, const MemoryRange &To) {
    const CopyPlan Plan(
        makeLinearCopy(SE_COPY_DEVICE_TO_DEVICE, From.View, To.View),
        BufferUse::of(From, BufferUse::Read),
        BufferUse::of(To, BufferUse::Write));
    Next = Entries.size();
    add(Plan.getCommand(Op));
  };
  size_t Kept = 0;
  auto KeepUpTo = [&](size_t End) {
    while (Kept < End)
      Entries.push_back(std::move(Old[Kept++]));
  };
  for (const auto &[Result, Copy] : Saved)
    AddCopy(Result->Slot->Memory.slice(1, 0, Result->Bytes), Copy);
  for (const auto &[Result, Copy] : Saved) {
    KeepUpTo(Result->Position.value_or(0));
    AddCopy(Copy, Result->Slot->Memory.slice(1, 0, Result->Bytes));
    Result->IsOverwritten = false;
  }
  KeepUpTo(Old.size());
  Next = Entries.size();
  index(Released);
  return Error::success();
}

Error Script::orderAfterScratchUsers(Timeline &On) const {
  for (const Lease &Each : Leases) {
    if (Each.Slot->holdsResult())
      continue;
    for (const Stamp &Use : Each.Slot->Memory.Base->getPendingStamps(&On))
      if (Error E = On.orderAfter(*Use.On, Use.Last))
        return E;
    if (isChecking())
      noteHandedOver(*Each.Slot->Memory.Base);
  }
  return Error::success();
}

Error Script::handOverResults(Timeline &On) const {
  for (const Lease &Each : Leases) {
    if (!Each.IsOverwritten)
      continue;
    if (Error E = Each.Slot->Memory.Base->inherit(On))
      return E;
    if (isChecking())
      noteHandedOver(*Each.Slot->Memory.Base);
  }
  return Error::success();
}

} // namespace streamexecutor::detail
