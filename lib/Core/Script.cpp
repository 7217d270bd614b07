//===- Script.cpp - The commands that a graph's body issued ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Script.h"
#include "Core/Buffer.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace streamexecutor::detail {

void Script::begin() { Next = NextAllocation = 0; }

void Script::add(const Operation &Op, const SE_Command &Command,
                 llvm::ArrayRef<Resource *> Used) {
  if (Next == Entries.size()) {
    Entries.push_back(std::make_unique<Entry>());
    HasNewShape = true;
  }
  Entry &E = *Entries[Next++];
  const RecordedCommand::Change Change = E.Recorded.assign(Op, Command, Used);
  E.IsChanged |= Change.Values;
  HasNewValues |= Change.Values;
  HasNewShape |= Change.Shape;
  HasNewResources |= Change.Resources;
  if (Change.Resources)
    Held.insert(Held.end(), Used.begin(), Used.end());
}

Error Script::allocate(size_t Bytes, Timeline &Line, MemoryRange &Range,
                       llvm::function_ref<Error()> Allocate) {
  if (NextAllocation < Allocations.size()) {
    const Allocation &Old = Allocations[NextAllocation];
    if (Old.View.Bytes == Bytes && Old.Base->hasOneReference() &&
        !Old.Base->findPendingUse(&Line)) {
      ++NextAllocation;
      Range = makeRange(Old.Base, Old.View);
      return Error::success();
    }
  }

  if (Error E = Allocate())
    return E;
  Allocations.resize(std::max(Allocations.size(), NextAllocation + 1));
  Allocations[NextAllocation++] = {Range.Base.get(), Range.View};
  Held.emplace_back(Range.Base.get());
  HasNewResources = true;
  return Error::success();
}

void Script::end() {
  HasNewShape |= Next != Entries.size();
  HasNewResources |= NextAllocation != Allocations.size();
  if (!std::exchange(HasNewResources, false) && !HasNewShape)
    return;
  Entries.resize(Next);
  Allocations.resize(NextAllocation);

  Resources.clear();
  LastLaunch = nullptr;
  HasCallbacks = false;
  llvm::SmallPtrSet<Resource *, 16> Seen;
  auto Keep = [&](Resource *R) {
    if (Seen.insert(R).second)
      Resources.push_back(R);
  };
  for (const std::unique_ptr<Entry> &E : Entries) {
    llvm::for_each(E->Recorded.getResources(), Keep);
    if (E->Recorded.getCommand().Launch)
      LastLaunch = &E->Recorded;
    HasCallbacks |= E->Recorded.getCommand().Callback != nullptr;
  }
  for (const Allocation &Scratch : Allocations)
    Keep(Scratch.Base);
  Held = std::vector<Ref<Resource>>(Resources.begin(), Resources.end());
}

void Script::markLaunched() {
  if (HasNewValues || HasNewShape)
    for (const std::unique_ptr<Entry> &E : Entries)
      E->IsChanged = false;
  HasNewValues = HasNewShape = false;
}

} // namespace streamexecutor::detail
