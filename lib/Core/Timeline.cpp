//===- Timeline.cpp - How far a stream has got ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Timeline.h"
#include "Core/Caller.h"
#include "Core/Resource.h"

namespace streamexecutor::detail {

static Ticket drawTicket() { return drawId<Timeline>(); }

Timeline::Timeline(Ref<DeviceImpl> Device, Handle Stream)
    : Device(std::move(Device)), Current(drawTicket()),
      Stream(std::move(Stream)) {}

Ticket Timeline::advance() {
  std::lock_guard Lock(Mutex);
  return advanceLocked();
}

Ticket Timeline::advanceLocked() { return Current.exchange(drawTicket()); }

void Timeline::notePassed(Ticket T) {
  Ticket Known = Passed.load(std::memory_order_relaxed);
  while (Known < T &&
         !Passed.compare_exchange_weak(Known, T, std::memory_order_acq_rel))
    ;
}

Expected<Timeline::Fence> Timeline::getFence(Ticket T) {
  if (hasPassed(T))
    return nullptr;
  std::lock_guard Lock(Mutex);
  return getFenceLocked(T);
}

Expected<Timeline::Fence> Timeline::getFenceLocked(Ticket T) {
  while (!Fences.empty() && hasPassed(Fences.front().first))
    Fences.pop_front();
  if (hasPassed(T))
    return nullptr;
  auto Covering =
      llvm::partition_point(Fences, [&](const auto &F) { return F.first < T; });
  if (Covering != Fences.end())
    return Covering->second;

  if (Closed)
    return Fences.empty() ? nullptr : Fences.back().second;

  Expected<Handle> Event = Device->createEvent(SE_EVENT_FENCE);
  if (!Event)
    return Event.takeError();
  const Ticket Last = advanceLocked();
  if (Error E = Device->getBackend().record(Stream.get(), Event->get()))
    return E;
  return Fences.emplace_back(Last, std::make_shared<Handle>(std::move(*Event)))
      .second;
}

Error Timeline::seal(Ticket T) { return getFence(T).takeError(); }

Error Timeline::waitFor(Ticket T) {
  Expected<Fence> Event = getFence(T);
  if (!Event || !*Event)
    return Latest.blame(Event.takeError());
  if (Error E = Device->getBackend()
                    .queryEvent((*Event)->get(), /*Block=*/true)
                    .takeError())
    return Latest.blame(std::move(E));
  notePassed(T);
  return Error::success();
}

Error Timeline::makeWait(Ticket T, PlatformDevice &Backend, void *Waiter) {
  Expected<Fence> Event = getFence(T);
  if (!Event || !*Event)
    return Event.takeError();
  return Backend.wait(Waiter, (*Event)->get());
}

Error Timeline::synchronize() {
  const Ticket Last = advance();
  // The caller holds the stream open, so its handle cannot change.
  if (Error E = Device->getBackend().synchronize(Stream.get()))
    return Latest.blame(std::move(E));
  notePassed(Last);
  return Error::success();
}

void Timeline::retainUntil(Ticket T, Resource *Garbage) {
  // The garbage may hold the last reference to this timeline.
  const Ref<Timeline> Self(this);
  {
    std::lock_guard Lock(Mutex);
    Retained.emplace(T, Garbage);
  }
  poll();
}

void Timeline::queryFencesLocked() {
  // A lost device runs nothing more. After any other failure, try again later.
  auto IsLost = [](Error E) {
    return E &&
           consumeAndGetDetails(std::move(E)).Kind == ErrorKind::DeviceLost;
  };
  if (!Retained.empty() &&
      IsLost(getFenceLocked(Retained.rbegin()->first).takeError()))
    notePassed(advanceLocked());

  for (; !Fences.empty(); Fences.pop_front()) {
    const auto &[Last, Event] = Fences.front();
    if (hasPassed(Last))
      continue;
    Expected<bool> Done =
        Device->getBackend().queryEvent(Event->get(), /*Block=*/false);
    if (Done ? !*Done : !IsLost(Done.takeError()))
      return;
    notePassed(Last);
  }
}

void Timeline::poll() {
  llvm::SmallVector<Object *> Released;
  bool StillWaiting = false;
  {
    std::lock_guard Lock(Mutex);
    queryFencesLocked();
    if (Closed && Fences.empty()) {
      Stream.reset();
      notePassed(End);
    }
    while (!Retained.empty() && hasPassed(Retained.begin()->first))
      Released.push_back(Retained.extract(Retained.begin()).mapped());
    StillWaiting = !Retained.empty() || (Closed && !hasEnded());
  }
  if (StillWaiting)
    Device->watch(*this);
  for (Object *Garbage : Released)
    Garbage->dispose();
}

bool Timeline::waitForRetained(const DeviceImpl &Owner) {
  std::unique_lock Lock(Mutex);
  const auto Found =
      std::find_if(Retained.rbegin(), Retained.rend(), [&](const auto &Entry) {
        return &Entry.second->getDevice() == &Owner;
      });
  if (Found == Retained.rend())
    return false;
  const Ticket Last = Found->first;
  Lock.unlock();
  return !llvm::errorToBool(waitFor(Last));
}

void Timeline::close(bool HasWaited) {
  Latest.forgetAny();
  {
    std::lock_guard Lock(Mutex);
    // With no last fence, destroying the stream is what waits for its work.
    if (HasWaited || llvm::errorToBool(getFenceLocked(now()).takeError())) {
      Fences.clear();
      Stream.reset();
      notePassed(End);
    }
    Closed = true;
  }
  poll();
}

} // namespace streamexecutor::detail
