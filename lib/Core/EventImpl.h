//===- EventImpl.h - An event, and where it was recorded --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_EVENTIMPL_H
#define STREAMEXECUTOR_LIB_CORE_EVENTIMPL_H

#include "Core/StreamImpl.h"

namespace streamexecutor::detail {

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

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_EVENTIMPL_H
