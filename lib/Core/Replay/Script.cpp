//===- Script.cpp - The commands that a graph's body issued ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Replay/Script.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace streamexecutor::detail {

static bool isOrdinary(const BufferUse &Use) { return !Use.Base; }

void Script::begin() { Next = NextScratch = NextFreed = 0; }

void Script::add(const Command &C) {
  StoredCommand::Change Change = {true, true, true};
  if (Next == Entries.size())
    Entries.push_back(std::make_unique<Entry>(C));
  else
    Change = Entries[Next]->Stored.assign(C);
  Entry &E = *Entries[Next++];
  E.IsChanged |= Change.Values;
  HasNewValues |= Change.Values;
  HasNewTopology |= Change.Key;
  HasNewResources |= Change.Resources;
  if (Change.Resources)
    C.forEachResource([&](Resource &R) { Held.emplace_back(&R); });
}

bool Script::tryReuseScratch(size_t Bytes, const Timeline &On,
                             MemoryRange &Range) {
  if (NextScratch == Scratches.size())
    return false;
  const Scratch &Old = Scratches[NextScratch];
  if (Old.View.Bytes != Bytes || !Old.Base->hasOneReference() ||
      !Old.Base->tryRenew(On))
    return false;
  ++NextScratch;
  Range = makeRange(Old.Base, Old.View);
  return true;
}

void Script::addScratch(const MemoryRange &Range) {
  Scratches.resize(std::max(Scratches.size(), NextScratch + 1));
  Scratches[NextScratch++] = {Range.Base.get(), Range.View};
  Held.emplace_back(Range.Base.get());
  HasNewResources = true;
}

void Script::addFreed(Buffer &Memory) {
  Freed.resize(std::max(Freed.size(), NextFreed + 1));
  if (std::exchange(Freed[NextFreed++], &Memory) == &Memory)
    return;
  Held.emplace_back(&Memory);
  HasNewResources = true;
}

void Script::forgetRest(Leftovers &Released) {
  HasNewTopology |= Next != Entries.size();
  Entries.resize(Next);
  Scratches.resize(NextScratch);
  Freed.resize(NextFreed);

  Resources.clear();
  llvm::SmallPtrSet<Object *, 16> Seen;
  auto Keep = [&](Resource &R) {
    if (Seen.insert(&R).second)
      Resources.push_back(&R);
  };
  for (const std::unique_ptr<Entry> &E : Entries)
    E->Stored.get().forEachResource(Keep);
  for (const Scratch &Kept : Scratches)
    Keep(*Kept.Base);
  for (Buffer *Kept : Freed)
    Keep(*Kept);

  for (Ref<Object> &Old :
       std::exchange(Held, Leftovers(Resources.begin(), Resources.end())))
    if (!Seen.contains(Old.get()))
      Released.push_back(std::move(Old));
  HasNewResources = true;
}

void Script::end(Leftovers &Released) {
  if (!HasNewResources && !HasNewTopology && Next == Entries.size() &&
      NextScratch == Scratches.size() && NextFreed == Freed.size())
    return;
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
    if (Error Refusal = E->IsAccepted ? Error::success()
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
  HasNewValues = HasNewTopology = false;
}

} // namespace streamexecutor::detail
