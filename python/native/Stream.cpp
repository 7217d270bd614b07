//===- Stream.cpp - Streams and events ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Stream.h"
#include "Callbacks.h"
#include "NativeCalls.h"
#include "Replay.h"

namespace streamexecutor::python {

namespace {
/// The streams that keep objects, which must not go before their work is done.
struct BusyStreams {
  std::unordered_map<Stream *, nb::object> All;
  size_t CountAfterCollecting = 0;
};
} // namespace

nb::object Stream::create(Device &Dev, int32_t Priority, bool IsIndependent) {
  // Nothing else would ever ask about a stream that was dropped while busy. But
  // a poll hides races on arrays from the checker, so it is then put off.
  if (const auto &Busy = getImmortal<BusyStreams>();
      Busy.All.size() >
      2 * Busy.CountAfterCollecting + (se_check_is_on() ? 64 : 0))
    collectAll();
  const ObjectRef<Stream> Made = makeObject<Stream>(
      Dev, Handle<se_stream>(ask<se_stream *>("Device.stream",
                                              se_stream_create_with_priority,
                                              Dev.get(), Priority)));
  Made->FollowsLibraries &= !IsIndependent;
  return Made.getObject();
}

bool Stream::wait(Timeout Limit) {
  constexpr const char *Operation = "Stream.wait";
  const se_site Site = findSite(Operation);
  const KeptObjects::Batch Last = Kept.endBatch();
  if (!waitInterruptibly(Operation, Limit, [&](uint64_t Slice, bool *IsDone) {
        return takeIfFailed(se_stream_wait_for(get(), Slice, &Site, IsDone));
      }))
    return false;
  release(Last);
  raiseFailedCallback(this);
  return true;
}

static Handle<se_event> createUntimedEvent(const Device &Dev) {
  return Handle<se_event>(
      ask<se_event *>("Stream", se_event_create, Dev.get(), false));
}

se_event *Stream::signal() {
  if (!Signal)
    if (Handle<se_event> Made = createUntimedEvent(*Dev); !Signal)
      Signal = std::move(Made);
  se_event *Event = Signal.get();
  enqueue("Stream.wait_stream",
          [&] { return se_stream_record(get(), Event, nullptr); });
  return Event;
}

void Stream::follow(Stream &Other) {
  if (&Other == this)
    return;
  se_event *Event = Other.signal();
  enqueue("Stream.wait_stream",
          [&] { return se_stream_wait_event(get(), Event, nullptr); });
}

void Stream::noteBusy() {
  getImmortal<BusyStreams>().All.try_emplace(this, nb::find(*this));
}

void Stream::release(KeptObjects::Batch Done) {
  Kept.release(Done);
  if (Kept.isEmpty())
    getImmortal<BusyStreams>().All.extract(this);
}

/// Takes over the failure of a poll, and says whether the work is over.
static bool isOver(se_error *Failure, bool IsDone) {
  IsDone |= se_error_kind(Failure) == SE_ERROR_DEVICE_LOST;
  se_error_release(Failure);
  return IsDone;
}

template <typename F> static se_error *pollUnseen(F Poll) {
  return withoutGIL([&] { return waitAs(SE_WAIT_INCIDENTAL, Poll); });
}

bool Stream::poll() {
  bool IsDone = false;
  se_error *Failure =
      pollUnseen([&] { return se_stream_is_done(get(), nullptr, &IsDone); });
  WasCaptured = Dev->isCUDA() && se_error_kind(Failure) == SE_ERROR_UNSUPPORTED;
  return isOver(Failure, IsDone);
}

bool Stream::isStillCaptured() {
  if (Replay::getOpen())
    return false;
  poll();
  return WasCaptured;
}

void Stream::collect() {
  // In a body a poll would be refused, and would fail the replay. In a native
  // call, the stream is busy with that call.
  if (Replay::getOpen() || isInNativeCall() ||
      std::exchange(IsCollecting, true))
    return;
  const ObjectRef<Stream> Alive(*this);
  KeptObjects::Batch Done = 0;
  const KeptObjects::Batch Last = Kept.endBatch();
  if (poll()) {
    Done = Last;
    Fences.clear();
  } else if (!WasCaptured) {
    // If this fails, a later fence covers the batch.
    se_event *Made = nullptr;
    se_error *Failure = withoutGIL([&] {
      se_error *Refusal = se_event_create(Dev->get(), false, &Made);
      return Refusal ? Refusal
                     : takeIfFailed(se_stream_record(get(), Made, nullptr));
    });
    if (Handle<se_event> Event(Made); !Failure)
      Fences.push_back({Last, std::move(Event)});
    se_error_release(Failure);
  }
  auto HasPassed = [](const Fence &F) {
    bool IsDone = false;
    se_error *Failure =
        pollUnseen([&] { return se_event_is_done(F.Event.get(), &IsDone); });
    return isOver(Failure, IsDone);
  };
  for (; !Fences.empty() && HasPassed(Fences.front()); Fences.pop_front())
    Done = Fences.front().Last;
  IsCollecting = false;
  if (Done)
    release(Done);
}

void Stream::collectAll() {
  auto &Busy = getImmortal<BusyStreams>();
  std::vector<ObjectRef<Stream>> Listed;
  Listed.reserve(Busy.All.size());
  for (const auto &Entry : Busy.All)
    Listed.emplace_back(Entry.second);
  for (const ObjectRef<Stream> &Each : Listed)
    Each->collect();
  Busy.CountAfterCollecting = Busy.All.size();
}

} // namespace streamexecutor::python
