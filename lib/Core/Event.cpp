//===- Event.cpp - A point in a stream's work -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/EventImpl.h"
#include "Core/GraphImpl.h"
#include "streamexecutor/Device.h"

namespace streamexecutor {

using namespace detail;

static std::shared_ptr<const ErrorDetails> keepFailure(Error E) {
  return E ? std::make_shared<ErrorDetails>(consumeAndGetDetails(std::move(E)))
           : nullptr;
}

Error EventImpl::record(StreamImpl &S) {
  if (Error E = S.getDevice().checkOwns(*Device, "the event"))
    return E;
  Position Here = {&S.getTimeline(), S.getTimeline().advance(),
                   keepFailure(S.getStatus())};
  std::lock_guard Lock(Mutex);
  if (Error E = S.getBackend().record(S.getHandle(), Native.get()))
    return E;
  std::swap(Recorded, Here);
  return Error::success();
}

void EventImpl::recordFailure(Error E) {
  std::lock_guard Lock(Mutex);
  Recorded.Failure = keepFailure(std::move(E));
}

Error EventImpl::makeWait(StreamImpl &Waiter) const {
  const Position Here = getPosition();
  if (Here.Line || IsLent)
    if (Error E = Waiter.getBackend().wait(Waiter.getHandle(), Native.get()))
      return E;
  return Here.getStatus();
}

Expected<bool> EventImpl::query(bool Block) const {
  const Position Here = getPosition();
  Expected<bool> Done =
      Here.Line || IsLent ? Device->getBackend().queryEvent(Native.get(), Block)
                          : true;
  if (!Done && Here.Line)
    return Here.Line->getLastLaunch().blame(Done.takeError());
  if (!Done || !*Done)
    return Done;

  // If the event was recorded again meanwhile, the answer is about that.
  if (std::lock_guard Lock(Mutex);
      !IsLent && Here.Line && Recorded.Last == Here.Last)
    Here.Line->notePassed(Here.Last);
  if (Error E = Here.getStatus())
    return E;
  return true;
}

Error EventImpl::waitForTime(const char *Role) const {
  if (Timing == EventTiming::Disabled)
    return invalidArgument("the {0} event was created without timing", Role);
  if (Error E = query(/*Block=*/true).takeError())
    return E;
  if (!getPosition().Line && !IsLent)
    return invalidArgument("the {0} event was never recorded", Role);
  return Error::success();
}

Expected<Event> Device::createEvent(EventTiming Timing,
                                    SourceLocation Where) const {
  return Operation{"createEvent", Where}.perform([&]() -> Expected<Event> {
    Expected<Handle> Native =
        Impl->createEvent(Timing == EventTiming::Enabled ? SE_EVENT_TIMING : 0);
    if (!Native)
      return Native.takeError();
    return Access::wrap<Event>(
        makeRef<EventImpl>(Impl, std::move(*Native), Timing));
  });
}

static Error checkEvent(const StreamImpl &S, const EventImpl *Target) {
  if (!Target)
    return reportMovedFrom("event");
  return Recording::find(&S) ? checkNotInBody("use an event")
                             : Error::success();
}

Stream &Stream::thenRecord(const Event &E, SourceLocation Where) {
  EventImpl *Target = Access::getImpl(E).get();
  enqueue(*this, {"thenRecord", Where}, [&](StreamImpl &S) {
    if (Error Wrong = checkEvent(S, Target))
      return Wrong;
    return Target->record(S);
  });
  if (isOK() || !Target)
    return *this;
  if (Impl && mayWait() && !Recording::find(Impl.get()))
    consumeError(Target->record(*Impl));
  Target->recordFailure(getStatus());
  return *this;
}

Stream &Stream::thenWait(const Event &E, SourceLocation Where) {
  return enqueue(*this, {"thenWait", Where}, [&](StreamImpl &S) -> Error {
    const EventImpl *Target = Access::getImpl(E).get();
    if (Error Wrong = checkEvent(S, Target))
      return Wrong;
    if (Error Wrong = S.checkReaches(Target->getDevice(), "the event"))
      return Wrong;
    return Target->makeWait(S);
  });
}

Expected<bool> Event::isDone(SourceLocation Where) const {
  return Operation{"Event::isDone", Where}.perform([&] {
    return Impl ? Impl->query(/*Block=*/false) : reportMovedFrom("event");
  });
}

Error Event::blockHostUntilDone(SourceLocation Where) const {
  return Operation{"Event::blockHostUntilDone", Where}.performWait(
      [&]() -> Error {
        if (!Impl)
          return reportMovedFrom("event");
        Error Result = Impl->query(/*Block=*/true).takeError();
        Impl->getDevice().collect();
        return Result;
      });
}

Expected<double> Event::getMillisecondsSince(const Event &Start,
                                             SourceLocation Where) const {
  return Operation{"Event::getMillisecondsSince", Where}.performWait(
      [&]() -> Expected<double> {
        if (!Impl || !Start.Impl)
          return reportMovedFrom("event");
        if (Error E = Impl->getDevice().checkOwns(Start.Impl->getDevice(),
                                                  "the start event"))
          return E;
        if (Error E = Start.Impl->waitForTime("start"))
          return E;
        if (Error E = Impl->waitForTime("end"))
          return E;
        return Impl->getDevice().getBackend().getElapsedMilliseconds(
            Start.Impl->getHandle(), Impl->getHandle());
      });
}

} // namespace streamexecutor
