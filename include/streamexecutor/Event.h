//===- Event.h - A point in a stream's work -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_EVENT_H
#define STREAMEXECUTOR_EVENT_H

#include "streamexecutor-c/Stream.h"
#include "streamexecutor/detail/Counted.h"

namespace streamexecutor {

/// An event that is not timed is cheaper to record.
enum class EventTiming { Enabled, Disabled };

/// Stands for the work that was queued before its latest Stream::thenRecord.
/// One that was never recorded counts as done. One that was recorded on a
/// failed stream passes that failure on to whoever waits for it, once the work
/// from before the failure is done.
class Event {
public:
  Event() = default;
  Event(Event &&) noexcept = default;
  Event &operator=(Event &&) noexcept = default;

  Expected<bool>
  isDone(SourceLocation Where = SourceLocation::current()) const {
    return detail::ask<bool>("Event::isDone", Where, se_event_is_done,
                             Impl.get());
  }

  Error
  blockHostUntilDone(SourceLocation Where = SourceLocation::current()) const {
    return detail::importError(se_event_wait(Impl.get()),
                               "Event::blockHostUntilDone", Where);
  }

  /// Waits for both events, and returns the device's time between them.
  Expected<double>
  getMillisecondsSince(const Event &Start,
                       SourceLocation Where = SourceLocation::current()) const {
    return detail::ask<double>("Event::getMillisecondsSince", Where,
                               se_event_get_milliseconds, Start.Impl.get(),
                               Impl.get());
  }

private:
  friend detail::Access;
  explicit Event(detail::Counted<se_event> Impl) : Impl(std::move(Impl)) {}

  detail::Counted<se_event> Impl;
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_EVENT_H
