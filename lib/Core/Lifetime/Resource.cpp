//===- Resource.cpp - An object that queued work may need -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Lifetime/Resource.h"

namespace streamexecutor::detail {

Resource::Node::~Node() {
  if (Timeline *Held = On.load())
    release(Held);
  for (const std::atomic<Node *> &Child : Next)
    delete Child.load();
}

void Resource::raise(Node &N, Ticket Now) {
  Ticket Old = N.Last.load(std::memory_order_relaxed);
  while (Old < Now && !N.Last.compare_exchange_weak(Old, Now))
    ;
  if (&N == &First || N.IsRecent)
    return;
  std::lock_guard Lock(Mutex);
  if (!N.IsRecent.exchange(true))
    N.NextRecent = std::exchange(Recent, &N);
}

template <typename F> void Resource::Node::forEach(F &&Visit) {
  if (On.load())
    Visit(*this);
  for (const std::atomic<Node *> &Slot : Next)
    if (Node *Child = Slot.load())
      Child->forEach(Visit);
}

Resource::Node *Resource::findNode(const Timeline &On) {
  Node *N = &First;
  for (uint64_t Path = On.getId();
       N && N->On.load(std::memory_order_acquire) != &On; Path /= 2)
    N = N->Next[Path % 2].load(std::memory_order_acquire);
  return N;
}

Resource::Node &Resource::addNode(Timeline &On) {
  Ref<Timeline> Ended;
  std::lock_guard Lock(Mutex);
  Node *N = findNode(On);
  if (!N) {
    auto IsVacant = [&](const Node &Candidate) {
      const Timeline *Holder = Candidate.On;
      return (!Holder || Holder->hasEnded()) &&
             (&Candidate != &First || &On.getDevice() == Device.get());
    };
    N = &First;
    for (uint64_t Path = On.getId(); !IsVacant(*N); Path /= 2) {
      std::atomic<Node *> &Child = N->Next[Path % 2];
      if (!Child)
        Child = new Node;
      N = Child;
    }
    retain(&On);
    N->Last.store(0, std::memory_order_relaxed);
    Ended = Ref<Timeline>::adopt(N->On.exchange(&On));
  }
  return *N;
}

void Resource::setStamp(Timeline &On, Ticket Now) {
  Node *Known = findNode(On);
  raise(Known ? *Known : addNode(On), Now);
}

void Resource::forgetOtherStamps() {
  First.forEach([&](Node &N) {
    if (&N != &First)
      N.Last = 0;
  });
}

Error Resource::stampSlowly(Timeline &On, Ticket Now) {
  // A stamp of zero says that the stream has not used this since it was made or
  // renewed.
  Node *Known = findNode(On);
  if (!Known || !Known->Last.load(std::memory_order_relaxed))
    if (Error E = prepareFirstUse(On))
      return E;
  raise(Known ? *Known : addNode(On), Now);
  return Error::success();
}

LLVM_ATTRIBUTE_NOINLINE bool Resource::tryStampSlowly(Timeline &On,
                                                      Ticket Now) {
  return !llvm::errorToBool(stampSlowly(On, Now));
}

bool Resource::tryStampBelowRoot(Timeline &On, Ticket Now) {
  if (Device.get() != &On.getDevice())
    return false;
  const Node *Known = findNode(On);
  return (Known && Known->Last.load(std::memory_order_relaxed) == Now &&
          Known->IsRecent) ||
         tryStampSlowly(On, Now);
}

StampList Resource::getStamps() {
  StampList All;
  std::lock_guard Lock(Mutex);
  First.forEach([&](Node &N) { All.push_back({N.On.load(), N.Last}); });
  return All;
}

StampList Resource::getPendingStamps(const Timeline *Except) {
  StampList Pending;
  std::lock_guard Lock(Mutex);
  auto Add = [&](const Node &N) {
    Timeline *On = N.On;
    const Ticket Last = N.Last;
    const bool IsPending = On && !On->hasPassed(Last);
    if (IsPending && On != Except)
      Pending.push_back({On, Last});
    return IsPending;
  };
  Add(First);
  for (Node **Link = &Recent; *Link;) {
    // The flag is cleared before the stamp is read. A thread that raises the
    // stamp after that sees it cleared, and lists the node again.
    Node &N = **Link;
    N.IsRecent = false;
    if (Add(N)) {
      N.IsRecent = true;
      Link = &N.NextRecent;
    } else {
      *Link = N.NextRecent;
    }
  }
  return Pending;
}

Expected<bool> waitForAll(const StampList &Pending, const Deadline &Limit) {
  // All the fences come first. One that was recorded after another stream's
  // wait would also cover the work that was queued meanwhile.

  if (Pending.size() > 1)
    for (const auto &[On, Last] : Pending)
      consumeError(On->seal(Last));

  Error FirstFailure = Error::success();
  for (const auto &[On, Last] : Pending) {
    Expected<bool> HasPassed = On->waitFor(Last, Limit);
    if (HasPassed && !*HasPassed) {
      consumeError(std::move(FirstFailure));
      return false;
    }
    if (FirstFailure)
      consumeError(HasPassed.takeError());
    else
      FirstFailure = HasPassed.takeError();
  }
  if (FirstFailure)
    return FirstFailure;
  return true;
}

Expected<bool> Resource::waitUntilIdle(const Deadline &Limit) {
  Expected<bool> IsIdle = waitForAll(getPendingWork(), Limit);
  if (Error E = IsIdle ? Device->getFault() : IsIdle.takeError())
    return E;
  return IsIdle;
}

void Resource::dispose() {
  if (const StampList Pending = getPendingStamps(); !Pending.empty())
    return Collector::retire(*this, Pending);
  destroy();
}

} // namespace streamexecutor::detail
