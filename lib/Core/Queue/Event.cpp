//===- Event.cpp - A point in a stream's work -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Queue/EventImpl.h"
#include "Core/Queue/Routing.h"
#include "streamexecutor/Device.h"

namespace streamexecutor {

using namespace detail;

Expected<Event> Device::createEvent(EventTiming Timing,
                                    SourceLocation Where) const {
  return Operation{"createEvent", Where}.perform([&]() -> Expected<Event> {
    Expected<Handle> Made = Impl->get<Collector>().create([&] {
      return Impl->createEvent(Timing == EventTiming::Enabled ? SE_EVENT_TIMING
                                                              : 0);
    });
    if (!Made)
      return Made.takeError();
    return Access::wrap<Event>(
        makeRef<EventImpl>(Impl, std::move(*Made), Timing));
  });
}

static Error checkEvent(const StreamImpl &S, const EventImpl *Target) {
  if (!Target)
    return reportMovedFrom("event");
  return S.isRecorder() ? reportInBody("use an event") : Error::success();
}

Stream &Stream::thenRecord(const Event &E, SourceLocation Where) {
  EventImpl *Target = Access::getImpl(E).get();
  enqueue(*this, {"thenRecord", Where}, [&](StreamImpl &S) {
    if (Error Wrong = checkEvent(S, Target))
      return Wrong;
    return Target->record(S.getQueue());
  });
  if (isOK() || !Target || isForkedChild())
    return *this;
  if (const StreamImpl *On = route(*this);
      On && !On->isRecorder() && mayCallDriver())
    consumeError(Target->record(On->getQueue()));
  Target->recordFailure(getStatus());
  return *this;
}

Stream &Stream::thenWait(const Event &E, SourceLocation Where) {
  return enqueue(*this, {"thenWait", Where}, [&](StreamImpl &S) -> Error {
    const EventImpl *Target = Access::getImpl(E).get();
    if (Error Wrong = checkEvent(S, Target))
      return Wrong;
    if (Error Wrong =
            S.getQueue().checkReaches(Target->getDevice(), "the event"))
      return Wrong;
    return Target->makeWait(S.getQueue());
  });
}

Expected<bool> Event::isDone(SourceLocation Where) const {
  return Operation{"Event::isDone", Where}.perform([&] {
    return Impl ? Impl->query(/*Block=*/false) : reportMovedFrom("event");
  });
}

Error Event::blockHostUntilDone(SourceLocation Where) const {
  // A callback or a deleter may destroy the event during the wait.
  return performWait({"Event::blockHostUntilDone", Where}, [Kept = Impl] {
    return Kept ? Kept->wait() : reportMovedFrom("event");
  });
}

Expected<double> Event::getMillisecondsSince(const Event &Start,
                                             SourceLocation Where) const {
  return performWait(
      {"Event::getMillisecondsSince", Where},
      [From = Start.Impl, To = Impl]() -> Expected<double> {
        if (!From || !To)
          return reportMovedFrom("event");
        if (Error E =
                To->getDevice().checkOwns(From->getDevice(), "the start event"))
          return E;
        if (Error E = From->waitForTime("start"))
          return E;
        if (Error E = To->waitForTime("end"))
          return E;
        return To->getDevice().getBackend().getElapsedMilliseconds(
            From->getHandle(), To->getHandle());
      });
}

} // namespace streamexecutor
