//===- EventImpl.h - An event, and where it was recorded --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_QUEUE_EVENTIMPL_H
#define STREAMEXECUTOR_LIB_CORE_QUEUE_EVENTIMPL_H

#include "Core/Queue/Queue.h"

namespace streamexecutor::detail {

class EventImpl final : public Object {
public:
  EventImpl(Ref<DeviceImpl> Device, Handle Event, bool IsTimed)
      : Object(HandleKind::Event), Device(std::move(Device)),
        Event(std::move(Event)), IsTimed(IsTimed) {}

  /// Also marks the end of a failed stream's work, which still runs.
  Error record(Queue &On);
  /// The work that the event should stand for was skipped.
  void recordFailure(Error E);
  /// From now on the user may record the event too.
  void noteLent() {
    IsLent = true;
    if (isChecking())
      noteExposed(Checked);
  }

  Error makeWait(Queue &Waiter) const;
  Expected<bool> query(bool Block) const;
  /// Blocks, and then frees what the work kept alive. False if \p Limit is over
  /// first.
  Expected<bool> wait(const Deadline &Limit) const;
  Error waitForTime(const char *Role) const;

  DeviceImpl &getDevice() const { return *Device; }
  void *getHandle() const { return Event.get(); }

private:
  /// Where the event was last recorded: nowhere, if On is null.
  struct Position {
    Ref<Timeline> On;
    /// Zero if records overlapped, so that it is not known which came last.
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
  const Handle Event;
  const bool IsTimed;
  std::atomic<bool> IsLent{false};

  mutable LeafMutex Mutex;
  /// The rest is guarded by Mutex.
  Position Recorded;
  /// The platform's record() is called without the lock.
  uint64_t RecordsBegun = 0, RecordsEnded = 0;

  /// The latest record as the checker knows it, under the checker's lock.
  Moment Checked;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_QUEUE_EVENTIMPL_H
