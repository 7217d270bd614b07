//===- Trace.cpp - Tracing ------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CAPI/Call.h"
#include "Core/Observers/TraceFile.h"
#include "Core/Observers/Tracer.h"
#include <map>

using namespace streamexecutor;
using namespace streamexecutor::detail;

namespace {

struct ForwardingListener final : TraceListener {
  using Function = void (*)(void *, const se_trace_event *);

  ForwardingListener(Function Listener, void *Context)
      : Listener(Listener), Context(Context) {}

  void onEvent(const TraceEvent &Event) override {
    const se_trace_event Flat = {
        sizeof(Flat),
        Event.Kind,
        Event.Name.c_str(),
        Event.DeviceName.c_str(),
        Event.StreamId,
        std::chrono::nanoseconds(Event.Start.time_since_epoch()).count(),
        Event.Duration.count(),
        {Event.Grid.X, Event.Grid.Y, Event.Grid.Z},
        {Event.Block.X, Event.Block.Y, Event.Block.Z},
        Event.Bytes,
        Event.Location.File,
        Event.Location.Line};
    Listener(Context, &Flat);
  }

  const Function Listener;
  void *const Context;
};

struct ListenerTable {
  /// Never destroyed, since static objects may trace at exit.
  static ListenerTable &get() {
    static auto *Table = new ListenerTable;
    return *Table;
  }

  LeafMutex Mutex;
  /// By context. Guarded by Mutex.
  std::map<void *, std::shared_ptr<ForwardingListener>> Listeners;
};

} // namespace

se_error *se_trace_add_listener(ForwardingListener::Function Listener,
                                void *Context) {
  return Call(__func__)
      .pointer(Listener, "the listener")
      .perform([&]() -> Error {
        const auto Made =
            std::make_shared<ForwardingListener>(Listener, Context);
        // It is listed last, so that no one removes it before it is added.
        ListenerTable &Table = ListenerTable::get();
        std::unique_lock Lock(Table.Mutex);
        if (!Table.Listeners.emplace(Context, nullptr).second)
          return invalidArgument("the listener has already been added");
        Lock.unlock();
        addListener(*Made);
        Lock.lock();
        Table.Listeners[Context] = Made;
        return Error::success();
      });
}

se_error *se_trace_remove_listener(void *Context) {
  return Call(__func__).perform([&]() -> Error {
    ListenerTable &Table = ListenerTable::get();
    std::unique_lock Lock(Table.Mutex);
    const auto Found = Table.Listeners.find(Context);
    if (Found == Table.Listeners.end() || !Found->second)
      return invalidArgument("the listener has not been added");
    const auto Removed = Table.Listeners.extract(Found);
    Lock.unlock();
    removeListener(*Removed.mapped());
    return Error::success();
  });
}

se_error *se_trace_flush() {
  return Call(__func__).perform([]() -> Error {
    flushListeners();
    return Error::success();
  });
}

se_error *se_trace_start(const char *Path) {
  return Call(__func__).pointer(Path, "the path").perform([&] {
    return openTraceFile(Path);
  });
}

se_error *se_trace_stop() { return Call(__func__).run(closeTraceFile); }
