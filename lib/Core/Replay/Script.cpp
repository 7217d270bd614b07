//===- Script.cpp - The commands that a graph's body issued ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Replay/Script.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace streamexecutor::detail {

static bool isOrdinary(const BufferUse &Use) { return !Use.Base; }

void Script::begin(const Timeline &On, Leftovers &Released) {
  Next = NextLease = NextFreed = 0;
  Open.clear();
  Pool.beginRun(On, Released);
}

void Script::hold(Resource &Needed) {
  if (Ref<Object> &Holder = Held[&Needed]; !Holder) {
    ScratchSlot *Slot = Pool.find(&Needed);
    Holder = Slot ? static_cast<Object *>(Slot) : &Needed;
  }
}

void Script::add(const Command &C) {
  StoredCommand::Change Change = {true, true, true, true};
  if (Next == Entries.size())
    Entries.push_back(std::make_unique<Entry>(C));
  else
    Change = Entries[Next]->Stored.assign(C);
  Entry &E = *Entries[Next++];
  note(E, Change);
  if (Change.Key)
    E.BodyCount = 0;
  if (Change.Resources)
    C.forEachResource([&](Resource &R) { hold(R); });
}

Expected<size_t> Script::open(const Command &Condition) {
  if (Open.size() == MaxDepth)
    return invalidArgument(
        "loops and branches nest deeper than the limit of {0}", MaxDepth);
  const bool IsLoop = Condition.Tag == Command::Kind::Loop;
  Open.emplace_back(Next, IsLoop ? Pool.beginLoop() : 0);
  add(Condition);
  return Open.back().first;
}

bool Script::close(size_t Index) {
  if (Open.empty() || Open.back().first != Index)
    return false;
  Entry &E = *Entries[Index];
  if (E.Stored.get().Tag == Command::Kind::Loop)
    Pool.endLoop(Open.back().second);
  Open.pop_back();
  const auto Count = static_cast<uint32_t>(Next - Index - 1);
  HasNewTopology |= std::exchange(E.BodyCount, Count) != Count;
  E.Stored.setBodyCount(Count);
  return true;
}

void Script::addFreed(Buffer &Memory) {
  Freed.resize(std::max(Freed.size(), NextFreed + 1));
  if (std::exchange(Freed[NextFreed++], &Memory) == &Memory)
    return;
  hold(Memory);
  HasNewResources = true;
}

void Script::forgetRest(Leftovers &Released) {
  HasNewTopology |= Next != Entries.size();
  Entries.resize(Next);
  Leases.resize(NextLease);
  Freed.resize(NextFreed);

  Resources.clear();
  llvm::SmallPtrSet<const Resource *, 16> Seen;
  auto Keep = [&](Resource &R) {
    if (Seen.insert(&R).second)
      Resources.push_back(&R);
  };
  for (const std::unique_ptr<Entry> &E : Entries)
    E->Stored.get().forEachResource(Keep);
  for (const Lease &Kept : Leases)
    Keep(*Kept.Slot->Memory.Base);
  for (Buffer *Kept : Freed)
    Keep(*Kept);

  llvm::SmallVector<const Resource *, 8> Unneeded;
  for (auto &[Old, Holder] : Held) {
    if (Seen.contains(Old))
      continue;
    Unneeded.push_back(Old);
    // The pool has a slot's last reference, and trims those with no other.
    if (!Pool.find(Old))
      Released.push_back(std::move(Holder));
  }
  for (const Resource *Old : Unneeded)
    Held.erase(Old);
  Pool.trim(Released);
  HasNewResources = true;
}

void Script::clear(Leftovers &Released) {
  Pool.endRun([](ScratchSlot &) {});
  Next = NextLease = NextFreed = 0;
  forgetRest(Released);
}

Error Script::end(Leftovers &Released) {
  if (!Open.empty())
    return invalidArgument("the body of a loop or a branch threw, or had not "
                           "returned, so none of the work runs");
  ResultBytes.assign(NextLease, 0);
  if (!Pool.endRun([&](ScratchSlot &Slot) {
        ResultBytes[Slot.Allocation] = Leases[Slot.Allocation].Bytes;
        Leases[Slot.Allocation].IsOverwritten = Slot.IsReused;
      }))
    return invalidArgument(
        "another stream was given memory that the body allocated, and that the "
        "body's own work, which is not yet queued, uses first; allocate it on "
        "that stream");
  if (!HasNewResources && !HasNewTopology && Next == Entries.size() &&
      NextLease == Leases.size() && NextFreed == Freed.size())
    Pool.trim(Released);
  else
    index(Released);
  return Error::success();
}

void Script::index(Leftovers &Released) {
  forgetRest(Released);
  HasNewResources = false;

  Commands.clear();
  OrdinaryCopies.clear();
  LastLaunch = nullptr;
  HasCallbacks = false;
  for (const std::unique_ptr<Entry> &E : Entries) {
    const Command &C = E->Stored.get();
    if (llvm::any_of(C.Uses, isOrdinary))
      OrdinaryCopies.push_back(&C);
    Commands.push_back(&C);
    if (const Command *Launch = C.getLastLaunch())
      LastLaunch = Launch;
    HasCallbacks |= C.hasCallbacks();
  }
}

llvm::SmallVector<BufferUse> Script::getOrdinaryUses() const {
  llvm::SmallVector<BufferUse> Uses;
  for (const Command *C : OrdinaryCopies)
    llvm::copy_if(C->Uses, std::back_inserter(Uses), isOrdinary);
  return Uses;
}

Error Script::checkEach(PlatformDevice &Backend) {
  for (const std::unique_ptr<Entry> &E : Entries) {
    assert(!E->IsChanged && "markLaunched() comes first");
    const Command &C = E->Stored.get();
    if (Error Refusal = E->IsAccepted || !C.isBasic()
                            ? Error::success()
                            : Backend.checkCommand(C.getNode()))
      return C.Op.annotate(std::move(Refusal));
    E->IsAccepted = true;
  }
  return Error::success();
}

void Script::markLaunched() {
  if (HasNewValues)
    for (const std::unique_ptr<Entry> &E : Entries)
      E->IsAccepted &= !std::exchange(E->IsChanged, false);
  HasNewValues = HasNewTopology = HasNewUses = false;
}

} // namespace streamexecutor::detail
