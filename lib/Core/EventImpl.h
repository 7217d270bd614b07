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

  /// Also marks the end of a failed stream's work, which still runs.
  Error record(StreamImpl &S);
  /// The work that the event should stand for was skipped.
  void recordFailure(Error E);
  /// From now on the user may record the event too.
  void noteLent() { IsLent = true; }

  Error makeWait(StreamImpl &Waiter) const;
  Expected<bool> query(bool Block) const;
  Error waitForTime(const char *Role) const;

  DeviceImpl &getDevice() const { return *Device; }
  void *getHandle() const { return Native.get(); }

private:
  /// Where the event was last recorded: nowhere, if Line is null.
  struct Position {
    Ref<Timeline> Line;
    Ticket Last = 0;
    std::shared_ptr<const ErrorDetails> Failure;

    Error getStatus() const {
      return Failure ? make_error(*Failure) : Error::success();
    }
  };

  Position getPosition() const {
    std::lock_guard Lock(Mutex);
    return Recorded;
  }

  const Ref<DeviceImpl> Device;
  const Handle Native;
  const EventTiming Timing;
  std::atomic<bool> IsLent{false};

  mutable std::mutex Mutex;
  /// Guarded by Mutex.
  Position Recorded;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_EVENTIMPL_H
