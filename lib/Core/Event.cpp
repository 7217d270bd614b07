//===- Event.cpp - A point in a stream's work -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/StreamImpl.h"
#include "streamexecutor/Device.h"

namespace streamexecutor {
namespace detail {

class EventImpl final : public Object {
public:
  EventImpl(Ref<DeviceImpl> Device, Handle Native, EventTiming Timing)
      : Device(std::move(Device)), Native(std::move(Native)), Timing(Timing) {}

  /// Where the event was last recorded: nowhere, if Line is null.
  struct Position {
    Ref<Timeline> Line;
    Ticket Last = 0;
  };

  Error record(StreamImpl &S) {
    if (Error E = S.getDevice().checkOwns(*Device, "the event"))
      return E;
    Position Here = {&S.getTimeline(), S.getTimeline().advance()};
    std::lock_guard Lock(Mutex);
    if (Error E = S.getBackend().record(S.getHandle(), Native.get()))
      return E;
    std::swap(Recorded, Here);
    Failure.reset();
    return Error::success();
  }

  /// The work that the event should stand for was skipped.
  void recordFailure(Error E) {
    std::lock_guard Lock(Mutex);
    Failure = consumeAndGetDetails(std::move(E));
  }

  Expected<Position> getPosition() const {
    std::lock_guard Lock(Mutex);
    if (Failure)
      return make_error(*Failure);
    return Recorded;
  }

  Expected<bool> query(bool Block) const {
    Expected<Position> Here = getPosition();
    if (!Here)
      return Here.takeError();
    if (!Here->Line)
      return true;
    Expected<bool> Done = Device->getBackend().queryEvent(Native.get(), Block);
    if (!Done)
      return Here->Line->getLastLaunch().blame(Done.takeError());
    // If the event was recorded again meanwhile, the answer is about that.
    if (std::lock_guard Lock(Mutex); *Done && Recorded.Last == Here->Last)
      Here->Line->notePassed(Here->Last);
    return Done;
  }

  Error waitForTime(const char *Role) const {
    if (Timing == EventTiming::Disabled)
      return invalidArgument("the {0} event was created without timing", Role);
    Expected<Position> Here = getPosition();
    if (Here && !Here->Line)
      return invalidArgument("the {0} event was never recorded", Role);
    return Here ? query(/*Block=*/true).takeError() : Here.takeError();
  }

  DeviceImpl &getDevice() const { return *Device; }
  void *getHandle() const { return Native.get(); }

private:
  const Ref<DeviceImpl> Device;
  const Handle Native;
  const EventTiming Timing;

  mutable std::mutex Mutex;
  /// Both guarded by Mutex.
  Position Recorded;
  std::optional<ErrorDetails> Failure;
};

} // namespace detail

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

Stream &Stream::thenRecord(const Event &E, SourceLocation Where) {
  EventImpl *Target = Access::getImpl(E).get();
  enqueue(*this, {"thenRecord", Where}, [&](StreamImpl &S) {
    return Target ? Target->record(S) : reportMovedFrom("event");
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
    if (Error Wrong =
            Target ? S.getDevice().checkOwns(Target->getDevice(), "the event")
                   : reportMovedFrom("event"))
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
  return Operation{"Event::blockHostUntilDone", Where}.perform([&]() -> Error {
    if (Error E = Impl ? checkMayWait() : reportMovedFrom("event"))
      return E;
    Error Result = Impl->query(/*Block=*/true).takeError();
    Impl->getDevice().collect();
    return Result;
  });
}

Expected<double> Event::getMillisecondsSince(const Event &Start,
                                             SourceLocation Where) const {
  return Operation{"Event::getMillisecondsSince", Where}.perform(
      [&]() -> Expected<double> {
        if (Error E =
                Impl && Start.Impl ? checkMayWait() : reportMovedFrom("event"))
          return E;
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
