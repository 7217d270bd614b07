//===- Resource.cpp - An object that queued work may need -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Resource.h"

namespace streamexecutor::detail {

Resource::~Resource() {
  for (Use *U = &First; U;) {
    Use *Done = std::exchange(U, U->Next.load());
    if (Timeline *Line = Done->Line.load())
      release(Line);
    if (Done != &First)
      delete Done;
  }
}

void Resource::Use::stamp(Ticket Now) {
  Ticket Old = Last.load(std::memory_order_relaxed);
  while (Old < Now && !Last.compare_exchange_weak(Old, Now))
    ;
}

Resource::Use *Resource::findUse(const Timeline &Line) {
  Use *U = &First;
  while (U && U->Line.load(std::memory_order_acquire) != &Line)
    U = U->Next.load(std::memory_order_acquire);
  return U;
}

bool Resource::tryUseAgain(Timeline &Line, Ticket Now) {
  Use *Known = findUse(Line);
  if (!Known || Device.get() != &Line.getDevice())
    return false;
  Known->stamp(Now);
  return true;
}

void Resource::use(Timeline &Line, Ticket Now) {
  if (Use *Known = findUse(Line))
    return Known->stamp(Now);

  Ref<Timeline> Replaced;
  std::lock_guard Lock(Mutex);
  Use *Entry = findUse(Line);
  if (!Entry) {
    for (Entry = &First;; Entry = Entry->Next) {
      Timeline *Holder = Entry->Line;
      if (!Holder || Holder->hasEnded())
        break;
      if (!Entry->Next)
        Entry->Next = new Use;
    }
    retain(&Line);
    Entry->Last = 0;
    Replaced = Ref<Timeline>::adopt(Entry->Line.exchange(&Line));
  }
  Entry->stamp(Now);
}

Resource::UseList Resource::getUses() {
  UseList Uses;
  std::lock_guard Lock(Mutex);
  for (Use *U = &First; U && U->Line; U = U->Next)
    Uses.emplace_back(U->Line.load(), U->Last.load());
  return Uses;
}

Error Resource::waitUntilIdle() {
  Error FirstFailure = Error::success();
  for (const auto &[Line, Last] : getAccesses()) {
    Error E = Line->waitFor(Last);
    if (FirstFailure)
      consumeError(std::move(E));
    else
      FirstFailure = std::move(E);
  }
  return FirstFailure;
}

std::optional<std::pair<Timeline *, Ticket>>
Resource::findPendingUse(const Timeline *Except) const {
  for (const Use *U = &First; U; U = U->Next)
    if (Timeline *Line = U->Line;
        Line && Line != Except && !Line->hasPassed(U->Last))
      return std::pair(Line, U->Last.load());
  return std::nullopt;
}

void Resource::dispose() {
  // The timeline calls this again, which moves on to the next stream.
  if (const auto Pending = findPendingUse(nullptr))
    return Pending->first->retainUntil(Pending->second, this);
  delete this;
}

} // namespace streamexecutor::detail
