//===- Events.cpp - Events, and streams that stand for one ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Devices.h"
#include "Errors.h"
#include "Streams.h"
#include "Wrappers.h"

#include <mutex>
#include <utility>
#include <vector>

using namespace streamexecutor::mgpu;

namespace {

class Event : public Token {
public:
  static se_error *find(void *Given, Event *&Out) {
    if (getKind(Given) != IsEvent)
      return makeError(SE_ERROR_INVALID_ARGUMENT, "the event's handle is %s",
                       describe(Given));
    Out = static_cast<Event *>(Given);
    return nullptr;
  }

  /// The runtime's event is made here, where its device is known.
  se_error *record(Stream &On) {
    std::lock_guard Lock(Mutex);
    if (!Handle || Device != On.getDevice()) {
      se_event_release(std::exchange(Handle, nullptr));
      Device = On.getDevice();
      SE_TRY(se_event_create(Device, /*is_timed=*/false, &Handle));
    }
    return On.queue(
        [&](se_stream *S) { return se_stream_record(S, Handle, nullptr); });
  }

  /// Holds up a stream or, if that is null, the calling thread. So does a wait
  /// for another device, which would otherwise need peer access.
  se_error *holdUp(Stream *WaiterOrNull) {
    std::unique_lock Lock(Mutex);
    se_event *Recorded = Handle;
    if (!Recorded)
      return nullptr;
    if (WaiterOrNull && WaiterOrNull->getDevice() == Device)
      return WaiterOrNull->queue([&](se_stream *S) {
        return se_stream_wait_event(S, Recorded, nullptr);
      });
    se_retain(Recorded);
    Lock.unlock();
    se_error *Result = se_event_wait(Recorded);
    se_event_release(Recorded);
    return Result;
  }

  void forgetRecord() {
    std::lock_guard Lock(Mutex);
    se_event_release(std::exchange(Handle, nullptr));
  }

private:
  std::mutex Mutex;
  /// Both guarded by Mutex. There is no handle before the first record.
  se_device *Device = nullptr;
  se_event *Handle = nullptr;
};

/// Keeps the memory of destroyed events, as Token requires.
class EventPool {
public:
  static EventPool &get() {
    static auto *Pool = new EventPool;
    return *Pool;
  }

  Event *take() {
    std::lock_guard Lock(Mutex);
    if (Destroyed.empty())
      Destroyed.push_back(new Event);
    Event *Taken = Destroyed.back();
    Destroyed.pop_back();
    Taken->Kind = Token::IsEvent;
    return Taken;
  }

  void giveBack(Event &E) {
    E.forgetRecord();
    std::lock_guard Lock(Mutex);
    E.Kind = Token::IsDestroyed;
    Destroyed.push_back(&E);
  }

private:
  std::mutex Mutex;
  /// Guarded by Mutex.
  std::vector<Event *> Destroyed;
};

} // namespace

static Stream *getIfStream(void *Handle) {
  const Token::TokenKind Kind = Token::getKind(Handle);
  return Kind == Token::IsStream || Kind == Token::IsRetired
             ? static_cast<Stream *>(Handle)
             : nullptr;
}

void *mgpuEventCreate() { return EventPool::get().take(); }

void mgpuEventRecord(void *EventHandle, void *StreamHandle) {
  run(__func__, [&] {
    Event *E = nullptr;
    Stream *S = nullptr;
    SE_TRY(Event::find(EventHandle, E));
    SE_TRY(Stream::find(StreamHandle, S));
    return E->record(*S);
  });
}

void mgpuStreamWaitEvent(void *StreamHandle, void *Handle) {
  run(__func__, [&] {
    Stream *Waiter = nullptr;
    SE_TRY(Stream::find(StreamHandle, Waiter));
    if (Stream *Earlier = getIfStream(Handle))
      return Earlier->waitAsEvent();
    Event *E = nullptr;
    SE_TRY(Event::find(Handle, E));
    return E->holdUp(Waiter);
  });
}

void mgpuEventSynchronize(void *Handle) {
  run(__func__, [&] {
    if (Stream *S = getIfStream(Handle))
      return S->waitAsEvent();
    Event *E = nullptr;
    SE_TRY(Event::find(Handle, E));
    return E->holdUp(nullptr);
  });
}

void mgpuEventDestroy(void *Handle) {
  run(__func__, [&]() -> se_error * {
    if (Stream *S = getIfStream(Handle))
      return S->retire();
    Event *E = nullptr;
    SE_TRY(Event::find(Handle, E));
    EventPool::get().giveBack(*E);
    return nullptr;
  });
}
