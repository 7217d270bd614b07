//===- Timeline.cpp - How far a stream has got ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Lifetime/Timeline.h"
#include "Support/Errors.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace streamexecutor::detail {

namespace {
struct TimelineSet final : DevicePart {
  explicit TimelineSet(DeviceImpl &) {}

  LeafMutex Mutex;
  /// Guarded by Mutex.
  llvm::DenseSet<Timeline *> Timelines;
};
} // namespace

Timeline::Timeline(Ref<DeviceImpl> Device, Handle Stream)
    : Device(std::move(Device)), Stream(Stream.get()),
      OwnedStream(std::move(Stream)) {
  auto &All = this->Device->get<TimelineSet>();
  std::lock_guard Lock(All.Mutex);
  All.Timelines.insert(this);
}

Timeline::~Timeline() {
  auto &All = Device->get<TimelineSet>();
  std::lock_guard Lock(All.Mutex);
  All.Timelines.erase(this);
}

std::vector<Ref<Timeline>> Timeline::listRunning(DeviceImpl &Device) {
  std::vector<Ref<Timeline>> Running;
  auto &All = Device.get<TimelineSet>();
  std::lock_guard Lock(All.Mutex);
  for (Timeline *Each : All.Timelines)
    if (!Each->hasEnded() && Each->tryRetain())
      Running.push_back(Ref<Timeline>::adopt(Each));
  return Running;
}

Ticket Timeline::advance() {
  // Each new ticket is drawn after the old one was read, and so is above it.
  Ticket Old = now();
  while (!Current.compare_exchange_weak(Old, drawTicket()))
    ;
  return Old;
}

void Timeline::notePassed(Ticket T) {
  Ticket Known = Passed.load(std::memory_order_relaxed);
  while (Known < T &&
         !Passed.compare_exchange_weak(Known, T, std::memory_order_acq_rel))
    ;
}

std::deque<Timeline::Fence>::iterator Timeline::findFence(Ticket T) {
  return llvm::partition_point(Fences,
                               [&](const Fence &F) { return F.Last < T; });
}

Expected<Timeline::Fence> Timeline::recordFence(bool MayWait) {
  Handle Event;
  Error E = Device->createEvent(SE_EVENT_FENCE).moveInto(Event);
  const Ticket Last = advance();
  if (!E)
    E = Device->getBackend().record(Stream, Event.get());
  if (!E)
    return Fence{Last, std::make_shared<Handle>(std::move(Event))};
  if (!MayWait || llvm::errorToBool(Device->getBackend().synchronize(Stream)))
    return E;
  consumeError(std::move(E));
  notePassed(Last);
  return Fence();
}

Expected<Timeline::Fence> Timeline::getFence(Ticket T, bool MayWait) {
  assert(T <= now() && "the ticket is not this timeline's");
  if (hasPassed(T))
    return Fence();
  std::unique_lock Lock(Mutex);
  Changed.wait(Lock, [&] { return !IsClosing; });
  if (hasPassed(T))
    return Fence();
  if (const auto Found = findFence(T); Found != Fences.end())
    return *Found;

  ++ThreadsFencing;
  Lock.unlock();
  Expected<Fence> Recorded = recordFence(MayWait);
  Lock.lock();
  if (Recorded && Recorded->Event)
    Fences.insert(findFence(Recorded->Last), *Recorded);
  if (--ThreadsFencing == 0 && IsClosing)
    Changed.notify_all();
  return Recorded;
}

void Timeline::poll() {
  for (;;) {
    // Declared before the lock, so that they are destroyed without it.
    Fence Oldest;
    Handle EndedStream;
    std::unique_lock Lock(Mutex);
    if (hasEnded())
      EndedStream = std::move(OwnedStream);
    if (Fences.empty())
      return;
    Oldest = Fences.front();
    if (hasPassed(Oldest.Last)) {
      Fences.pop_front();
      continue;
    }
    Lock.unlock();

    // A lost device runs nothing more. After another failure, ask again later.
    Expected<bool> Done =
        Device->getBackend().queryEvent(Oldest.Event->get(), /*Block=*/false);
    if (Done ? !*Done : !Device->keepIfLoss(Done.takeError()))
      return;
    notePassed(Oldest.Last);
  }
}

Error Timeline::seal(Ticket T) {
  Error Result = getFence(T).takeError();
  if (hasKind(Result, ErrorKind::DeviceLost)) {
    Device->keepIfLoss(std::move(Result));
    Result = Device->getFault();
    notePassed(advance());
  }
  poll();
  return Result;
}

Error Timeline::checkWait(Error Result) const {
  if (!Result)
    Result = Device->getFault();
  return LLVM_LIKELY(!Result) ? std::move(Result)
                              : Latest.blame(std::move(Result));
}

Expected<bool> Timeline::waitFor(Ticket T, const Deadline &Limit) {
  Expected<Fence> After = getFence(T, /*MayWait=*/!Limit.isSet());
  Error Result = After.takeError();
  if (!Result && After->Event) {
    Expected<bool> HasPassed = Limit.await([&](bool Block) {
      return Device->getBackend().queryEvent(After->Event->get(), Block);
    });
    if (HasPassed && !*HasPassed && Limit.isSet())
      return false;
    if (Result = HasPassed.takeError(); !Result) {
      notePassed(After->Last);
      poll();
    }
  }
  if (Error E = checkWait(std::move(Result)))
    return E;
  return true;
}

Error Timeline::orderAfter(Timeline &Other, Ticket T) {
  if (&Other == this)
    return Error::success();
  if (!Device->isConnectedTo(Other.getDevice()))
    return Other.waitFor(T);
  Expected<Fence> After = Other.getFence(T);
  if (!After || !After->Event)
    return After.takeError();
  Error Result = Device->getBackend().wait(Stream, After->Event->get());
  // Nothing else may ever ask about these fences, which would then pile up.
  Other.poll();
  return Result;
}

Error Timeline::synchronize() {
  const Ticket Last = advance();
  Error Result = Device->getBackend().synchronize(Stream);
  if (!Result)
    notePassed(Last);
  return checkWait(std::move(Result));
}

Expected<bool> Timeline::isIdle() {
  const Ticket Last = advance();
  Expected<bool> IsDone = Device->getBackend().queryStream(Stream);
  if (IsDone && !*IsDone)
    return false;
  if (IsDone)
    notePassed(Last);
  if (Error E = checkWait(IsDone.takeError()))
    return E;
  return true;
}

Expected<bool> Timeline::synchronizeFor(const Deadline &Limit) {
  // A fence is never done at once, so with it alone a short wait would fail on
  // an idle stream.
  Expected<bool> IsDone = isIdle();
  if (IsDone && (*IsDone || Limit.leavesNoTime()))
    return IsDone;
  Error Refusal = IsDone.takeError();
  if (Refusal && !hasKind(Refusal, ErrorKind::Unsupported))
    return Refusal;
  consumeError(std::move(Refusal));
  return waitFor(now(), Limit);
}

void Timeline::close(bool HasWaited) {
  Latest.forgetAny();
  std::unique_lock Lock(Mutex);
  assert(!IsClosing && !hasEnded() && "the timeline was closed twice");
  // A borrowed stream may be destroyed once this returns, so no other thread
  // may still be recording on it.
  IsClosing = true;
  Changed.wait(Lock, [&] { return ThreadsFencing == 0; });
  Handle Closed = std::move(OwnedStream);
  Lock.unlock();

  Fence Final;
  if (!HasWaited)
    Device->keepIfLoss(recordFence(/*MayWait=*/true).moveInto(Final));
  // If a wait has failed, destroying the stream is what waits for its work.
  if (!Final.Event) {
    Closed.reset();
    notePassed(End);
  }

  Lock.lock();
  if (Final.Event) {
    Fences.push_back({End, std::move(Final.Event)});
    OwnedStream = std::move(Closed);
  }
  IsClosing = false;
  Changed.notify_all();
  Lock.unlock();
  poll();
}

} // namespace streamexecutor::detail
