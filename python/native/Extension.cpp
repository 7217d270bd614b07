//===- Extension.cpp - The module streamexecutor._native ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// _native.pyi documents what this defines.
///
//===----------------------------------------------------------------------===//

#include "Buffer.h"
#include "Callbacks.h"
#include "Code.h"
#include "Conditions.h"
#include "Launch.h"
#include "NativeCalls.h"
#include "Submission.h"
#include "TensorMap.h"
#include "Trace.h"
#include "TritonLauncher.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace streamexecutor::python {

using namespace nb::literals;

static uintptr_t toNumber(void *Address) {
  return reinterpret_cast<uintptr_t>(Address);
}

static SE_ObjectKind readMemoryKind(const std::string &Name) {
  if (Name != "device" && Name != "pinned" && Name != "managed")
    refuse("the kind '" + Name + "' is not device, pinned or managed");
  return Name == "device"   ? SE_OBJECT_DEVICE_MEMORY
         : Name == "pinned" ? SE_OBJECT_HOST_MEMORY
                            : SE_OBJECT_MANAGED_MEMORY;
}

static void bindProperties(nb::class_<Device> &Devices) {
  using P = SE_DeviceProperties;
  auto Add = [&](const char *Name, auto Member) {
    Devices.def_prop_ro(Name, [Member](const Device &Dev) -> uint64_t {
      return Dev.getProperties().*Member;
    });
  };
  Add("index", &P::Ordinal);
  Add("multiprocessor_count", &P::MultiprocessorCount);
  Add("warp_size", &P::WarpSize);
  Add("max_threads_per_block", &P::MaxThreadsPerBlock);
  Add("max_shared_bytes_per_block", &P::MaxSharedBytesPerBlock);
  Add("total_memory_bytes", &P::TotalMemoryBytes);
  Devices.def_prop_ro("platform", &Device::getPlatformName)
      .def_prop_ro(
          "name",
          [](const Device &Dev) { return toText(Dev.getProperties().Name); })
      .def_prop_ro("compute_capability",
                   [](const Device &Dev) {
                     const P &Own = Dev.getProperties();
                     return nb::make_tuple(Own.ComputeCapabilityMajor,
                                           Own.ComputeCapabilityMinor);
                   })
      .def_prop_ro("free_memory_bytes", [](const Device &Dev) {
        return ask<uint64_t>("Device.free_memory_bytes",
                             se_device_get_free_memory, Dev.get());
      });
}

static void bindDevice(nb::class_<Device> &Devices) {
  bindProperties(Devices);
  Devices.def(nb::new_(&Device::open), "platform"_a = nb::none(), "index"_a = 0)
      .def("__repr__",
           [](const Device &Dev) { return "<" + Dev.describe() + ">"; })
      .def("stream", Stream::create, "priority"_a = 0, nb::kw_only(),
           "independent"_a = false)
      .def(
          "borrow_stream",
          [](Device &Dev, nb::handle Theirs) {
            const auto Native = nb::cast<uintptr_t>(
                nb::module_::import_("streamexecutor._libraries")
                    .attr("get_stream_handle")(Theirs));
            return Dev.borrowStream(reinterpret_cast<void *>(Native), Theirs);
          },
          "stream"_a)
      .def(
          "event",
          [](const Device &Dev, bool IsTimed) {
            return Event{Handle<se_event>(ask<se_event *>(
                "Device.event", se_event_create, Dev.get(), IsTimed))};
          },
          nb::kw_only(), "timed"_a = false)
      .def(
          "allocate",
          [](Device &Dev, nb::handle Shape, nb::handle Type,
             const std::string &Name) {
            const SE_ObjectKind Kind = readMemoryKind(Name);
            return Buffer::allocate(Dev, Kind, Shape, Type, [&](auto... Rest) {
              return se_memory_allocate(Dev.get(), Kind, Rest...);
            });
          },
          "shape"_a, "dtype"_a = "uint8", nb::kw_only(), "kind"_a = "device")
      .def("wait", &Device::wait, "timeout"_a = nb::none())
      .def(
          "abandon",
          [](const Device &Dev, const std::string &Reason) {
            call("Device.abandon",
                 [&] { return se_device_abandon(Dev.get(), Reason.c_str()); });
          },
          "reason"_a = "");
}

static uintptr_t lendStream(Stream &S) {
  void *Native = ask<void *>("Stream.native_handle", se_get_native, nullptr,
                             S.get(), SE_OBJECT_STREAM);
  S.getDevice()->noteLent(Native, nb::find(S));
  return toNumber(Native);
}

template <auto Function> static auto bindEventCall(const char *Operation) {
  return [Operation](Stream &S, const Event &E) {
    const se_site Site = findSite(Operation);
    S.enqueue(Operation,
              [&] { return Function(S.get(), E.Self.get(), &Site); });
  };
}

static bool waitForEvent(const Event &E, Timeout Limit) {
  return waitInterruptibly(
      "Event.wait", Limit, [&](uint64_t Slice, bool *IsDone) {
        return se_event_wait_for(E.Self.get(), Slice, IsDone);
      });
}

static void bindStream(nb::module_ &M) {
  nb::class_<Stream>(M, "Stream", nb::is_final())
      .def_prop_ro("device",
                   [](const Stream &S) { return S.getDevice().getObject(); })
      .def_prop_ro("native_handle", lendStream)
      .def("__cuda_stream__",
           [](Stream &S) { return nb::make_tuple(0, lendStream(S)); })
      .def(
          "allocate",
          [](Stream &S, nb::handle Shape, nb::handle Type) {
            return Buffer::allocate(*S.getDevice(), SE_OBJECT_DEVICE_MEMORY,
                                    Shape, Type, [&](auto... Rest) {
                                      return se_stream_allocate(S.get(),
                                                                Rest...);
                                    });
          },
          "shape"_a, "dtype"_a = "uint8")
      .def("copy", copy, "destination"_a, "source"_a)
      .def("fill", fill, "array"_a, "value"_a)
      .def("callback", queueCallback, "function"_a)
      .def("native", queueNative, "function"_a.none(), nb::kw_only(),
           "reads"_a = nb::tuple(), "writes"_a = nb::tuple(), "version"_a = 0)
      .def("while_", queueLoop, "flag"_a.none(), "body"_a.none())
      .def("if_", queueBranch, "flag"_a.none(), "body"_a.none())
      .def("record", bindEventCall<se_stream_record>("Stream.record"),
           "event"_a)
      .def("wait_event",
           bindEventCall<se_stream_wait_event>("Stream.wait_event"), "event"_a)
      .def("wait_stream", &Stream::follow, "stream"_a)
      .def("wait", &Stream::wait, "timeout"_a = nb::none())
      .def(
          "replay",
          [](Stream &S, Graph &G) { return makeObject<Replay>(S, G); },
          "graph"_a)
      .def(
          "replay_again", [](Stream &S, Graph &G) { G.replayOn(S); },
          "graph"_a);

  nb::class_<Event>(M, "Event", nb::is_final())
      .def("wait", waitForEvent, "timeout"_a = nb::none())
      .def(
          "milliseconds_since",
          [](const Event &End, const Event &Start) {
            waitForEvent(Start, {});
            waitForEvent(End, {});
            return ask<double>("Event.milliseconds_since",
                               se_event_get_milliseconds, Start.Self.get(),
                               End.Self.get());
          },
          "start"_a);
}

namespace {
enum class Schedule : se_schedule {
  InOrder = SE_SCHEDULE_IN_ORDER,
  Inferred = SE_SCHEDULE_INFERRED
};
} // namespace

static void bindReplay(nb::module_ &M) {
  nb::enum_<Schedule>(M, "Schedule")
      .value("IN_ORDER", Schedule::InOrder)
      .value("INFERRED", Schedule::Inferred);

  using Statistics = se_graph_statistics;
  nb::class_<Statistics>(M, "GraphStatistics", nb::is_final())
      .def_ro("replays", &Statistics::replays)
      .def_ro("builds", &Statistics::builds)
      .def_ro("patched_nodes", &Statistics::patched_nodes)
      .def_ro("longest_path", &Statistics::longest_path)
      .def_ro("scratch_bytes", &Statistics::scratch_bytes);

  static PyType_Slot GraphSlots[] = {
      {Py_tp_traverse, reinterpret_cast<void *>(Graph::traverse)},
      {0, nullptr}};
  nb::class_<Graph>(M, "Graph", nb::is_final(), nb::type_slots(GraphSlots))
      .def(
          "__init__",
          [](Graph *Self, Schedule Kind, const Graph *SharesScratch) {
            new (Self) Graph(static_cast<se_schedule>(Kind), SharesScratch);
          },
          "schedule"_a = Schedule::InOrder, "share_scratch_with"_a = nb::none())
      .def_prop_ro("statistics",
                   [](const Graph &G) {
                     Statistics Counts = {sizeof(Counts), 0, 0, 0, 0, 0};
                     call("Graph.statistics", [&] {
                       return se_graph_get_statistics(G.get(), &Counts);
                     });
                     return Counts;
                   })
      .def("to_dot",
           [](const Graph &G) {
             std::string Dot;
             call("Graph.to_dot",
                  [&] { return se_graph_to_dot(G.get(), makeSink(Dot)); });
             return toText(Dot);
           })
      .def("_check_overtaking", &Graph::checkOvertaking);

  nb::class_<Replay>(M, "Replay", nb::is_final())
      .def("__enter__",
           [](Replay &Self) {
             Self.enter();
             return Self.getStream().getObject();
           })
      .def("__exit__", [](Replay &Self, nb::args Raised) {
        Self.exit(!Raised[0].is_none());
      });
  M.def("is_recording", [] { return Replay::getOpen() != nullptr; });
}

static void bindBuffer(nb::module_ &M) {
  auto GetAddress = [](const Buffer &B) { return toNumber(B.getAddress()); };
  auto GetPlace = [](const Buffer &B) {
    const dlpack::Device Place = B.getPlace();
    return nb::make_tuple(Place.Type, Place.Id);
  };
  nb::class_<Buffer>(M, "Buffer", nb::is_final(), nb::is_weak_referenceable())
      .def_prop_ro("device",
                   [](const Buffer &B) { return B.getDevice().getObject(); })
      .def_prop_ro(
          "shape",
          [](const Buffer &B) { return nb::tuple(nb::cast(B.getShape())); })
      .def_prop_ro("dtype",
                   [](const Buffer &B) { return B.getType().getName(); })
      .def_prop_ro("nbytes",
                   [](const Buffer &B) { return B.getMemory().view.Bytes; })
      .def_prop_ro("address", GetAddress)
      .def("data_ptr", GetAddress)
      .def("__len__",
           [](const Buffer &B) {
             if (B.getShape().empty())
               throw nb::type_error("the buffer has no dimension");
             return B.getShape()[0];
           })
      .def("__getitem__", &Buffer::index)
      .def("view", &Buffer::view, "dtype"_a, "shape"_a = nb::none())
      .def("numpy", &Buffer::toNumPy)
      .def("__dlpack_device__", GetPlace)
      .def(
          "__dlpack__",
          [GetPlace](const Buffer &B, nb::handle, nb::handle MaxVersion,
                     nb::handle Place, std::optional<bool> Copies) {
            if (Copies.value_or(false) ||
                !(Place.is_none() || Place.equal(GetPlace(B))))
              throw nb::buffer_error(
                  "a Buffer is exported only where it is, with no copy");
            return B.toDLPack(!MaxVersion.is_none() &&
                              nb::cast<int>(MaxVersion[0]) >= 1);
          },
          nb::kw_only(), "stream"_a = nb::none(), "max_version"_a = nb::none(),
          "dl_device"_a = nb::none(), "copy"_a = nb::none());
}

static void bindAll(nb::module_ &M) {
  // What queued work uses at exit is left to the system on purpose.
  nb::set_leak_warnings(false);
  nb::class_<Device> Devices(M, "Device", nb::is_final());
  bindBuffer(M);
  bindReplay(M);
  bindStream(M);
  bindDevice(Devices);
  bindCode(M, Devices);
  bindTensorMaps(M, Devices);
  bindLaunches();
  bindTritonLauncher(M);
  bindTraces(M);

  M.attr("__version__") = SE_VERSION;
  M.def("platform_names", [] {
    std::vector<std::string> Names;
    call("platform_names",
         [&] { return se_platform_list_names(makeSink(Names)); });
    return Names;
  });
  M.def(
      "device_count",
      [](const std::string &Name) {
        return ask<size_t>(
            "device_count", se_platform_get_device_count,
            ask<se_platform *>("device_count", se_platform_get, Name.c_str()));
      },
      "platform"_a);
  M.def("refuse", [](const std::string &Cause) { refuse(Cause); });
  M.def("collect", Stream::collectAll);
  M.def("prepare_to_exit", [] {
    IsExiting = true;
    endCallbacks();
  });
  M.def("skip_frames_in",
        [](nb::handle Directory) { skipFramesIn(toPath(Directory)); });
}

} // namespace streamexecutor::python

NB_MODULE(_native, M) { streamexecutor::python::bindAll(M); }
