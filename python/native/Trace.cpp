//===- Trace.cpp - Tracing, as a with block -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Trace.h"
#include "Device.h"

#include <array>
#include <mutex>
#include <nanobind/stl/array.h>
#include <nanobind/stl/vector.h>

namespace streamexecutor::python {

using namespace nb::literals;

namespace {

struct TraceEvent {
  /// Its pointers are no longer valid.
  se_trace_event Numbers;
  std::string Name, DeviceName, File;
};

/// The listener's side. It never needs the GIL.
struct TraceLog {
  static void listen(void *Context, const se_trace_event *Event) {
    auto &Self = *static_cast<TraceLog *>(Context);
    const std::lock_guard Lock(Self.Mutex);
    if (Self.IsWanted)
      Self.Events.push_back({*Event, Event->name, Event->device_name,
                             Event->file ? Event->file : ""});
  }

  std::mutex Mutex;
  /// These two are guarded by Mutex.
  std::vector<TraceEvent> Events;
  bool IsWanted = true;
};

/// A flush would wait too, but Ctrl-C could not end that.
void waitForAllDevices() {
  for (const nb::object &Dev : Device::listOpen())
    waitInterruptibly(
        "Trace", {},
        [To = nb::inst_ptr<Device>(Dev)->get()](uint64_t Slice, bool *IsDone) {
          // A stream's own wait reports its failure.
          se_error *Failure = waitAs(SE_WAIT_SILENT, [&] {
            return se_device_wait_for(To, Slice, IsDone);
          });
          *IsDone |= Failure != nullptr;
          se_error_release(Failure);
          return static_cast<se_error *>(nullptr);
        });
}

/// Whether the file of a trace that was abandoned is still being written.
bool IsFileLeftOpen = false;

class Trace {
public:
  explicit Trace(nb::handle File) {
    if (!File.is_none())
      Path = toPath(File);
  }
  Trace(const Trace &) = delete;
  Trace &operator=(const Trace &) = delete;
  ~Trace() { abandon(); }

  void enter() {
    if (Log)
      refuse("this trace has been entered already");
    if (Path && IsFileLeftOpen) {
      waitForAllDevices();
      IsFileLeftOpen = false;
      call("Trace", se_trace_stop);
    }
    if (Path)
      call("Trace", [&] { return se_trace_start(Path->c_str()); });
    auto Made = std::make_unique<TraceLog>();
    call("Trace",
         [&] { return se_trace_add_listener(TraceLog::listen, Made.get()); });
    Log = std::move(Made);
  }

  void exit(nb::handle Raised) {
    // Ending a trace waits for its work, which may be what Ctrl-C gave up on.
    if (!Log ||
        PyErr_GivenExceptionMatches(Raised.ptr(), PyExc_KeyboardInterrupt))
      return abandon();
    waitForAllDevices();
    call("Trace", [&] { return se_trace_remove_listener(Log.get()); });
    Events = std::move(Log->Events);
    Log.reset();
    if (Path)
      call("Trace", se_trace_stop);
  }

  std::vector<TraceEvent> Events;

private:
  /// The listener stays, and drops what it is given.
  void abandon() {
    if (TraceLog *Left = Log.release()) {
      const std::lock_guard Lock(Left->Mutex);
      Events = std::move(Left->Events);
      Left->IsWanted = false;
      IsFileLeftOpen |= Path.has_value();
    }
  }

  std::optional<std::string> Path;
  /// Set while tracing.
  std::unique_ptr<TraceLog> Log;
};

} // namespace

void bindTraces(nb::module_ &M) {
  nb::class_<TraceEvent> Events(M, "TraceEvent", nb::is_final());
  auto AddText = [&](const char *Name, std::string TraceEvent::*Member) {
    Events.def_prop_ro(
        Name, [Member](const TraceEvent &E) { return toText(E.*Member); });
  };
  auto AddNumber = [&](const char *Name, auto Member) {
    Events.def_prop_ro(
        Name, [Member](const TraceEvent &E) { return E.Numbers.*Member; });
  };
  auto AddExtents = [&](const char *Name,
                        uint32_t(se_trace_event::*Member)[3]) {
    Events.def_prop_ro(Name, [Member](const TraceEvent &E) {
      const uint32_t *Extents = E.Numbers.*Member;
      return nb::make_tuple(Extents[0], Extents[1], Extents[2]);
    });
  };
  AddText("name", &TraceEvent::Name);
  AddText("device_name", &TraceEvent::DeviceName);
  AddText("file", &TraceEvent::File);
  AddNumber("line", &se_trace_event::line);
  AddNumber("stream_id", &se_trace_event::stream_id);
  AddNumber("start_nanoseconds", &se_trace_event::start_nanoseconds);
  AddNumber("duration_nanoseconds", &se_trace_event::duration_nanoseconds);
  AddNumber("nbytes", &se_trace_event::bytes);
  AddExtents("grid", &se_trace_event::grid);
  AddExtents("block", &se_trace_event::block);
  Events.def_prop_ro("kind", [](const TraceEvent &E) {
    static constexpr std::array Names = {"launch",   "copy",   "fill",
                                         "callback", "replay", "native"};
    return E.Numbers.kind < Names.size() ? Names[E.Numbers.kind] : "other";
  });

  nb::class_<Trace>(M, "Trace", nb::is_final())
      .def(nb::init<nb::handle>(), "path"_a = nb::none())
      .def_ro("events", &Trace::Events, nb::rv_policy::copy)
      .def("__enter__",
           [](nb::handle Self) {
             nb::cast<Trace &>(Self).enter();
             return Self;
           })
      .def("__exit__",
           [](Trace &Self, nb::args Raised) { Self.exit(Raised[0]); });
}

} // namespace streamexecutor::python
