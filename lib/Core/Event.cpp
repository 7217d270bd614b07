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
  if (Error Failure = getStatus(); Failure && Target)
    Target->recordFailure(std::move(Failure));
  else
    consumeError(std::move(Failure));
  return *this;
}

Stream &Stream::thenWait(const Event &E, SourceLocation Where) {
  return enqueue(*this, {"thenWait", Where}, [&](StreamImpl &S) -> Error {
    const EventImpl *Target = Access::getImpl(E).get();
    if (Error Wrong = checkEvent(S, Target))
      return Wrong;
    if (Error Wrong = S.checkReaches(Target->getDevice(), "the event"))
      return Wrong;
    Expected<EventImpl::Position> Here = Target->getPosition();
    if (!Here || !Here->Line)
      return Here.takeError();
    return S.getBackend().wait(S.getHandle(), Target->getHandle());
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
