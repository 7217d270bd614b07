//===- Tracer.cpp - Timing work for the trace's listeners -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Observers/Tracer.h"
#include "Core/Command/Observer.h"
#include "Core/Observers/Listeners.h"

#include <cmath>
#include <cstdlib>
#include <deque>
#include <map>

namespace streamexecutor {

using namespace detail;

namespace {

using Clock = std::chrono::steady_clock;

std::atomic<void (*)()> TraceExitHandler{nullptr};

/// An event whose time on the host's clock is known. Drivers give the time
/// between events as a float, so one serves only for a second.
struct Anchor {
  Ref<DeviceImpl> Device;
  Handle Event;
  Clock::time_point Time;

  static Expected<std::shared_ptr<const Anchor>> take(DeviceImpl &Device) {
    auto Self = std::make_shared<Anchor>();
    Self->Device = &Device;
    Handle Stream;
    if (Error E = Device.createStream().moveInto(Stream))
      return E;
    if (Error E = Device.createEvent(SE_EVENT_TIMING).moveInto(Self->Event))
      return E;
    if (Error E = Device.getBackend().record(Stream.get(), Self->Event.get()))
      return E;
    if (Error E = Device.getBackend().synchronize(Stream.get()))
      return E;
    Self->Time = Clock::now();
    return Self;
  }
};

/// A command between two timed events.
struct Span {
  std::shared_ptr<const Anchor> Origin;
  Handle Begin, End;
  TraceEvent Work;
  /// Rises in the order in which spans were queued.
  uint64_t Number = 0;

  /// Sets the times of \p Event, if the work is done.
  Expected<bool> measure(bool Block, TraceEvent &Event) const {
    PlatformDevice &Backend = Origin->Device->getBackend();
    if (Expected<bool> Done = Backend.queryEvent(End.get(), Block);
        !Done || !*Done)
      return Done;
    double Offset = 0, Length = 0;
    if (Error E =
            Backend.getElapsedMilliseconds(Origin->Event.get(), Begin.get())
                .moveInto(Offset))
      return E;
    if (Error E = Backend.getElapsedMilliseconds(Begin.get(), End.get())
                      .moveInto(Length))
      return E;
    auto Convert = [](double Milliseconds) {
      return std::chrono::nanoseconds(std::llround(Milliseconds * 1e6));
    };
    Event = Work;
    Event.Start = Origin->Time + Convert(Offset);
    Event.Duration = Convert(std::max(Length, 0.0));
    return true;
  }
};

/// If one of its own calls fails, it loses that span and nothing else.
class Tracer final : public Observer {
public:
  /// Never destroyed, since static objects may queue work at exit.
  static Tracer &get() {
    static auto *Instance = new Tracer;
    return *Instance;
  }

  void setListening(TraceListener &Listener, bool IsListening) {
    if (IsListening)
      Listeners.add(Listener);
    else
      Listeners.remove(Listener);
    std::lock_guard Lock(Mutex);
    setEnabled(!Listeners.isEmpty());
  }

  Error observe(DeviceImpl &Device, Timeline *On, const Command &C,
                llvm::function_ref<Error()> Submit) override {
    auto Timed = std::make_shared<Span>();
    C.describe(Timed->Work);
    Timed->Work.DeviceName = Device.describe();
    if (!On)
      return observeOnHost(Device, Timed->Work, Submit);

    Timed->Work.StreamId = On->getId();
    const bool IsOpen = !llvm::errorToBool(open(*On, *Timed));
    if (Error E = Submit())
      return E;
    if (IsOpen && !llvm::errorToBool(Device.getBackend().record(
                      On->getStream(), Timed->End.get())))
      add(*On, std::move(Timed));
    return Error::success();
  }

  void noteWait(Timeline &On) override {
    measure(On.getId(), /*BlockUpTo=*/0);
    Listeners.deliver(/*Wait=*/false);
  }

  void flush() {
    std::vector<uint64_t> Streams;
    std::unique_lock Lock(Mutex);
    const uint64_t Last = SpanCount;
    for (const auto &Stream : Pending)
      Streams.push_back(Stream.first);
    Lock.unlock();
    for (const uint64_t Id : Streams)
      measure(Id, Last);
    Listeners.deliver(/*Wait=*/true);
  }

private:
  Error observeOnHost(DeviceImpl &Device, TraceEvent &Event,
                      llvm::function_ref<Error()> Run) {
    Event.Start = Clock::now();
    if (Error E = Run())
      return E;
    Event.Duration = Clock::now() - Event.Start;
    Listeners.post(&Device, std::move(Event));
    Listeners.deliver(/*Wait=*/false);
    return Error::success();
  }

  Error open(Timeline &On, Span &Opened) {
    DeviceImpl &Device = On.getDevice();
    if (Error E = getAnchor(Device).moveInto(Opened.Origin))
      return E;
    for (Handle *Event : {&Opened.Begin, &Opened.End})
      if (Error E = Device.createEvent(SE_EVENT_TIMING).moveInto(*Event))
        return E;
    return Device.getBackend().record(On.getStream(), Opened.Begin.get());
  }

  void add(Timeline &On, std::shared_ptr<Span> Queued) {
    std::unique_lock Lock(Mutex);
    Queued->Number = ++SpanCount;
    auto &Spans = Pending[On.getId()];
    Spans.push_back(std::move(Queued));
    // A stream may be dropped with no wait, and then nothing would ask about
    // its spans. So each new list also pays for a look at two others, in
    // rotation.
    llvm::SmallVector<uint64_t, 2> Due;
    if (Spans.size() % 256 == 0)
      Due.push_back(On.getId());
    while (Spans.size() == 1 &&
           Due.size() < std::min<size_t>(2, Pending.size() - 1)) {
      const auto Next = Pending.upper_bound(LastLookedAt);
      LastLookedAt = (Next == Pending.end() ? Pending.begin() : Next)->first;
      Due.push_back(LastLookedAt);
    }
    Lock.unlock();
    for (const uint64_t Id : Due)
      measure(Id, /*BlockUpTo=*/0);
    if (!Due.empty())
      Listeners.deliver(/*Wait=*/false);
  }

  /// Posts a stream's spans that are done, and waits for those up to the number
  /// \p BlockUpTo. A span stays in its list until it is posted, so that threads
  /// which do this at once keep the order.
  void measure(uint64_t StreamId, uint64_t BlockUpTo) {
    for (;;) {
      std::shared_ptr<const Span> Oldest;
      std::unique_lock Lock(Mutex);
      auto Stream = Pending.find(StreamId);
      if (Stream == Pending.end())
        return;
      Oldest = Stream->second.front();
      Lock.unlock();

      TraceEvent Event;
      const auto Done = llvm::expectedToOptional(
          Oldest->measure(Oldest->Number <= BlockUpTo, Event));
      if (Done && !*Done)
        return;

      Lock.lock();
      Stream = Pending.find(StreamId);
      if (Stream == Pending.end() || Stream->second.front() != Oldest)
        continue;
      if (Done)
        Listeners.post(Oldest->Origin->Device, std::move(Event));
      Stream->second.pop_front();
      if (Stream->second.empty())
        Pending.erase(Stream);
    }
  }

  Expected<std::shared_ptr<const Anchor>> getAnchor(DeviceImpl &Device) {
    std::shared_ptr<const Anchor> Latest;
    std::unique_lock Lock(Mutex);
    const auto [Entry, IsNew] = Anchors.try_emplace(&Device);
    Latest = Entry->second.lock();
    Lock.unlock();
    if (Latest && Clock::now() - Latest->Time < std::chrono::seconds(1))
      return Latest;
    // Exit handlers run last to first, so this one comes before the driver's.
    if (IsNew)
      std::atexit([] {
        if (auto *Handler = TraceExitHandler.load())
          Handler();
      });
    if (Error E = Anchor::take(Device).moveInto(Latest))
      return E;
    Lock.lock();
    Entry->second = Latest;
    return Latest;
  }

  ListenerList Listeners;

  RankedLock<LockRank::Tracer> Mutex;
  /// The rest is guarded by Mutex. Only spans keep an anchor, and so a device,
  /// alive.
  std::map<const DeviceImpl *, std::weak_ptr<const Anchor>> Anchors;
  /// By stream. No list is empty.
  std::map<uint64_t, std::deque<std::shared_ptr<const Span>>> Pending;
  uint64_t SpanCount = 0, LastLookedAt = 0;
};

} // namespace

void detail::addListener(TraceListener &Listener) {
  watchForFork();
  Tracer::get().setListening(Listener, true);
}

void detail::removeListener(TraceListener &Listener) {
  flushListeners();
  Tracer::get().setListening(Listener, false);
}

void detail::setTraceExitHandler(void (*Handler)()) {
  TraceExitHandler = Handler;
}

void detail::flushListeners() { Tracer::get().flush(); }

} // namespace streamexecutor
