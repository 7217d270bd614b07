//===- EventImpl.cpp - An event, and where it was recorded ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Queue/EventImpl.h"

namespace streamexecutor::detail {

static std::shared_ptr<const ErrorDetails> keepFailure(Error E) {
  return E ? std::make_shared<ErrorDetails>(consumeAndGetDetails(std::move(E)))
           : nullptr;
}

Error EventImpl::record(Queue &On) {
  if (Error E = On.getDevice().checkOwns(*Device, "the event"))
    return E;
  Position Here = {&On.getTimeline(), On.getTimeline().advance(),
                   keepFailure(On.getStatus())};
  std::unique_lock Lock(Mutex);
  const bool BeganAlone = RecordsBegun == RecordsEnded;
  const uint64_t Mine = ++RecordsBegun;
  Lock.unlock();

  Error Result = Device->getBackend().record(On.getHandle(), Event.get());
  // Even if the device is lost, a wait for the event reports what was found.
  if (isChecking() && (!Result || hasKind(Result, ErrorKind::DeviceLost))) {
    noteRecord(On.getTimeline(), Checked);
    if (IsLent)
      noteExposed(Checked);
  }

  Lock.lock();
  ++RecordsEnded;
  if (!BeganAlone || RecordsBegun != Mine)
    Here.Last = 0;
  if (!Result)
    std::swap(Recorded, Here);
  return Result;
}

void EventImpl::recordFailure(Error E) {
  auto Failure = keepFailure(std::move(E));
  std::lock_guard Lock(Mutex);
  Recorded.Failure = std::move(Failure);
}

Error EventImpl::makeWait(Queue &Waiter) const {
  if (Error E = Waiter.checkReaches(*Device, "the event"))
    return E;
  const Position Here = getPosition();
  if (Here.On || IsLent)
    if (Error E = Waiter.getBackend().wait(Waiter.getHandle(), Event.get()))
      return E;
  if (isChecking())
    noteFollows(Waiter.getTimeline(), Checked);
  return Here.getStatus();
}

Expected<bool> EventImpl::query(bool Block) const {
  const Position Here = getPosition();
  HostWait Wait;
  Wait.cover(Checked);
  Expected<bool> Done =
      Here.On || IsLent ? Device->getBackend().queryEvent(Event.get(), Block)
                        : true;
  if (Done && !*Done)
    return false;
  if (Error E = Done ? Device->getFault() : Done.takeError())
    return Wait.finish(Here.On ? Here.On->getLastLaunch().blame(std::move(E))
                               : std::move(E));

  // If the event was recorded again meanwhile, the answer may be about that.
  if (std::lock_guard Lock(Mutex); !IsLent && Here.On &&
                                   Recorded.Last == Here.Last &&
                                   RecordsBegun == RecordsEnded)
    Here.On->notePassed(Here.Last);
  if (Here.Failure && Here.Failure->Kind != ErrorKind::DeviceLost)
    Wait.finishSilently();
  if (Error E = Wait.finish(Here.getStatus()))
    return E;
  return true;
}

Expected<bool> EventImpl::wait(const Deadline &Limit) const {
  Expected<bool> Result = Limit.await([&](bool Block) { return query(Block); });
  Device->get<Collector>().collect(getPosition().On.get());
  return Result;
}

Error EventImpl::waitForTime(const char *Role) const {
  if (!IsTimed)
    return invalidArgument("the {0} event was created without timing", Role);
  if (Error E = query(/*Block=*/true).takeError())
    return E;
  if (!getPosition().On && !IsLent)
    return invalidArgument("the {0} event was never recorded", Role);
  return Error::success();
}

} // namespace streamexecutor::detail
