//===- Listeners.cpp - Handing a trace's events to the user ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Observers/Listeners.h"
#include "Core/Base/UserCode.h"
#include "llvm/ADT/STLExtras.h"

namespace streamexecutor::detail {

void ListenerList::add(TraceListener &Listener) {
  std::lock_guard Lock(Mutex);
  assert(!llvm::is_contained(Listeners, &Listener) && "it was added before");
  Listeners.push_back(&Listener);
  ++Count;
}

void ListenerList::remove(TraceListener &Listener) {
  std::unique_lock Lock(Mutex);
  const auto Found = llvm::find(Listeners, &Listener);
  assert(Found != Listeners.end() && "it was not added");
  Listeners.erase(Found);
  --Count;
  BatchEnded.wait(
      Lock, [&, Running = BatchesBegun] { return BatchesEnded >= Running; });
}

void ListenerList::post(Ref<DeviceImpl> Device, TraceEvent Event) {
  std::lock_guard Lock(Mutex);
  Undelivered.push_back({std::move(Device), std::move(Event)});
}

void ListenerList::deliver(bool Wait) {
  std::unique_lock Lock(Mutex);
  const uint64_t Last = BatchesBegun + !Undelivered.empty();
  while (BatchesEnded < Last) {
    if (BatchesBegun != BatchesEnded) {
      if (!Wait && Undelivered.size() <= MaxUndelivered)
        return;
      BatchEnded.wait(Lock);
      continue;
    }
    std::vector<Report> Batch = std::exchange(Undelivered, {});
    const std::vector<TraceListener *> Called = Listeners;
    ++BatchesBegun;
    Lock.unlock();
    for (const Report &Next : Batch)
      for (TraceListener *Listener : Called)
        runWithoutDriver(*Next.Device, Next.Device->DroppedByCallbacks,
                         "a trace listener",
                         [&] { Listener->onEvent(Next.Event); });
    Batch.clear();
    Lock.lock();
    ++BatchesEnded;
    BatchEnded.notify_all();
  }
}

} // namespace streamexecutor::detail
