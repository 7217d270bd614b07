//===- Event.cpp - Events -------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CAPI/Call.h"

using namespace streamexecutor;
using namespace streamexecutor::detail;

se_error *se_event_create(se_device *Device, bool IsTimed, se_event **Out) {
  return Call(__func__).handle(Device).result(Out).perform([&] {
    DeviceImpl &Owner = unwrap(Device);
    Expected<Handle> Made = Owner.get<Collector>().create(
        [&] { return Owner.createEvent(IsTimed ? SE_EVENT_TIMING : 0); });
    return Made ? share(*new EventImpl(&Owner, std::move(*Made), IsTimed), Out)
                : Made.takeError();
  });
}

se_error *se_stream_record(se_stream *Stream, se_event *Event,
                           const se_site *Site) {
  se_error *Failure =
      Call(__func__, Site).handle(Event).enqueue(Stream, [&](StreamImpl &On) {
        return On.isRecorder() ? reportInBody("use an event")
                               : unwrap(Event).record(On.getQueue());
      });
  if (!Failure || !isValid(Stream) || !isValid(Event) || isForkedChild())
    return Failure;
  if (const StreamImpl &On = route(unwrap(Stream));
      !On.isRecorder() && mayCallDriver())
    consumeError(unwrap(Event).record(On.getQueue()));
  unwrap(Event).recordFailure(make_error(unwrap(Failure).Details));
  return Failure;
}

se_error *se_stream_wait_event(se_stream *Stream, se_event *Event,
                               const se_site *Site) {
  return Call(__func__, Site)
      .handle(Event)
      .enqueue(Stream, [&](StreamImpl &On) -> Error {
        return On.isRecorder() ? reportInBody("use an event")
                               : unwrap(Event).makeWait(On.getQueue());
      });
}

se_error *se_event_is_done(se_event *Event, bool *IsDone) {
  return Call(__func__).handle(Event).result(IsDone).perform(
      [&] { return unwrap(Event).query(/*Block=*/false).moveInto(*IsDone); });
}

static se_error *waitForEvent(Call C, se_event *Event, const Deadline &Limit,
                              bool *IsDone) {
  // A callback or a deleter may release the event during the wait.
  return C.handle(Event).result(IsDone).wait([&] {
    return Ref<EventImpl>(&unwrap(Event))->wait(Limit).moveInto(*IsDone);
  });
}

se_error *se_event_wait(se_event *Event) {
  bool IsDone = false;
  return waitForEvent(Call(__func__), Event, {}, &IsDone);
}

se_error *se_event_wait_for(se_event *Event, uint64_t Nanoseconds,
                            bool *IsDone) {
  return waitForEvent(Call(__func__), Event, Deadline(Nanoseconds), IsDone);
}

se_error *se_event_get_milliseconds(se_event *Start, se_event *End,
                                    double *Out) {
  return Call(__func__).handle(Start).handle(End).result(Out).wait(
      [&]() -> Error {
        const Ref<EventImpl> From(&unwrap(Start)), To(&unwrap(End));
        if (Error E =
                To->getDevice().checkOwns(From->getDevice(), "the start event"))
          return E;
        if (Error E = From->waitForTime("start"))
          return E;
        if (Error E = To->waitForTime("end"))
          return E;
        return To->getDevice()
            .getBackend()
            .getElapsedMilliseconds(From->getHandle(), To->getHandle())
            .moveInto(*Out);
      });
}
