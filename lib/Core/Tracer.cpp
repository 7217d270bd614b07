//===- Tracer.cpp - Timing work for the trace's listeners -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Tracer.h"
#include "Core/StreamImpl.h"
#include "Support/Errors.h"
#include "Support/Structs.h"

#include <cmath>
#include <map>

namespace streamexecutor {

using namespace detail;

namespace {

using Clock = std::chrono::steady_clock;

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

struct Span {
  std::shared_ptr<const Anchor> Origin;
  Handle Begin, End;
  TraceEvent Event;

  /// Sets the event's times, if the work is done.
  Expected<bool> measure(bool Block) {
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
    Event.Start = Origin->Time + Convert(Offset);
    Event.Duration = Convert(std::max(Length, 0.0));
    return true;
  }
};

class Tracer {
public:
  /// Never destroyed, since static objects may queue work at exit.
  static Tracer &get() {
    static auto *Instance = new Tracer;
    return *Instance;
  }

  /// Returns whether \p Listener was listening before.
  bool setListening(TraceListener &Listener, bool IsListening) {
    std::lock_guard Lock(ListenerMutex);
    const auto Found = llvm::find(Listeners, &Listener);
    const bool WasListening = Found != Listeners.end();
    if (IsListening && !WasListening)
      Listeners.push_back(&Listener);
    if (!IsListening && WasListening)
      Listeners.erase(Found);
    if (Listeners.empty())
      ProcessFlags &= ~Tracing;
    else
      ProcessFlags |= Tracing;
    return WasListening;
  }

  void report(DeviceImpl &Device, const TraceEvent &Event) {
    std::lock_guard Lock(ListenerMutex);
    const CallbackScope Scope(Device);
    for (TraceListener *Listener : Listeners)
      Listener->onEvent(Event);
  }

  Error open(StreamImpl &S, Span &Opened) {
    DeviceImpl &Device = S.getDevice();
    if (Error E = getAnchor(Device).moveInto(Opened.Origin))
      return E;
    for (Handle *Event : {&Opened.Begin, &Opened.End})
      if (Error E = Device.createEvent(SE_EVENT_TIMING).moveInto(*Event))
        return E;
    return S.getBackend().record(S.getHandle(), Opened.Begin.get());
  }

  void add(Span Queued) {
    const uint64_t Id = Queued.Event.StreamId;
    std::unique_lock Lock(Mutex);
    Pending[Id].push_back(std::move(Queued));
    const bool IsDue = Pending[Id].size() % 256 == 0;
    Lock.unlock();
    if (IsDue)
      poll(Id);
  }

  void poll(uint64_t Id) {
    std::vector<Span> Finished;
    std::lock_guard Lock(Mutex);
    const auto Found = Pending.find(Id);
    if (Found == Pending.end())
      return;
    std::deque<Span> &Spans = Found->second;
    for (; !Spans.empty() && tryReport(Spans.front(), /*Block=*/false);
         Spans.pop_front())
      Finished.push_back(std::move(Spans.front()));
    if (Spans.empty())
      Pending.erase(Found);
  }

  void flush() {
    std::unique_lock Lock(Mutex);
    std::map<uint64_t, std::deque<Span>> Taken = std::exchange(Pending, {});
    Lock.unlock();
    for (auto &Stream : Taken)
      for (Span &S : Stream.second)
        tryReport(S, /*Block=*/true);
  }

private:
  /// False if the span is still running.
  bool tryReport(Span &S, bool Block) {
    const auto Done = llvm::expectedToOptional(S.measure(Block));
    if (Done && *Done)
      report(*S.Origin->Device, S.Event);
    return !Done || *Done;
  }

  Expected<std::shared_ptr<const Anchor>> getAnchor(DeviceImpl &Device) {
    std::lock_guard Lock(Mutex);
    if (!Anchors.count(&Device))
      stopTraceAtExit();
    std::shared_ptr<const Anchor> Latest = Anchors[&Device].lock();
    if (Latest && Clock::now() - Latest->Time < std::chrono::seconds(1))
      return Latest;
    if (Error E = Anchor::take(Device).moveInto(Latest))
      return E;
    Anchors[&Device] = Latest;
    return Latest;
  }

  std::mutex Mutex;
  /// Both guarded by Mutex. Only spans keep an anchor, and so a device, alive.
  std::map<const DeviceImpl *, std::weak_ptr<const Anchor>> Anchors;
  std::map<uint64_t, std::deque<Span>> Pending;

  std::mutex ListenerMutex;
  /// Guarded by ListenerMutex.
  std::vector<TraceListener *> Listeners;
};

TraceEvent describeWork(const DeviceImpl &Device, const Operation &Op,
                        const SE_Command *Command) {
  TraceEvent Event;
  Event.DeviceName = Device.describe();
  Event.Location = Op.Where;
  auto Set = [&](TraceEvent::KindTy Kind, llvm::StringRef Name, size_t Bytes) {
    Event.Kind = Kind;
    Event.Name = Name.str();
    Event.Bytes = Bytes;
  };
  if (!Command) {
    Set(TraceEvent::Replay, "replay", 0);
  } else if (const SE_Launch *Launch = Command->Launch) {
    Set(TraceEvent::Launch, Op.KernelName, Launch->Arguments->SharedBytes);
    Event.Grid = {Launch->Grid[0], Launch->Grid[1], Launch->Grid[2]};
    Event.Block = {Launch->Block[0], Launch->Block[1], Launch->Block[2]};
  } else if (const SE_Copy *Copy = Command->Copy) {
    Set(TraceEvent::Copy, describeDirection(Copy->Direction),
        getCopiedBytes(*Copy));
  } else if (Command->Fill) {
    Set(TraceEvent::Fill, "fill", Command->Fill->Destination.Bytes);
  } else {
    Set(TraceEvent::Callback, "callback", 0);
  }
  return Event;
}

} // namespace

Error detail::traceOnStream(StreamImpl &S, const Operation &Op,
                            const SE_Command *Command,
                            llvm::function_ref<Error()> Queue) {
  Span Timed;
  const bool IsOpen = !llvm::errorToBool(Tracer::get().open(S, Timed));
  if (Error E = Queue())
    return E;
  if (IsOpen && !llvm::errorToBool(
                    S.getBackend().record(S.getHandle(), Timed.End.get()))) {
    Timed.Event = describeWork(S.getDevice(), Op, Command);
    Timed.Event.StreamId = S.getId();
    Tracer::get().add(std::move(Timed));
  }
  return Error::success();
}

Error detail::traceOnHost(DeviceImpl &Device, const Operation &Op,
                          const SE_Copy &Copy,
                          llvm::function_ref<Error()> Run) {
  const SE_Command Command = makeCommand(Copy);
  TraceEvent Event = describeWork(Device, Op, &Command);
  Event.Start = Clock::now();
  if (Error E = Run())
    return E;
  Event.Duration = Clock::now() - Event.Start;
  Tracer::get().report(Device, Event);
  return Error::success();
}

void detail::pollTrace(const StreamImpl &S) { Tracer::get().poll(S.getId()); }

TraceListener::~TraceListener() = default;

Error addTraceListener(TraceListener &Listener, SourceLocation Where) {
  return Operation{"addTraceListener", Where}.perform([&] {
    return Tracer::get().setListening(Listener, true)
               ? invalidArgument("the listener has already been added")
               : Error::success();
  });
}

Error removeTraceListener(TraceListener &Listener, SourceLocation Where) {
  return Operation{"removeTraceListener", Where}.perform([&] {
    Tracer::get().flush();
    return Tracer::get().setListening(Listener, false)
               ? Error::success()
               : invalidArgument("the listener has not been added");
  });
}

Error flushTrace(SourceLocation Where) {
  return Operation{"flushTrace", Where}.perform([]() -> Error {
    Tracer::get().flush();
    return Error::success();
  });
}

} // namespace streamexecutor
