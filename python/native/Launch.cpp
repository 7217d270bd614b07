//===- Launch.cpp - The functions that launch -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Launch.h"
#include "Arguments.h"

#include <array>
#include <nanobind/stl/vector.h>

namespace streamexecutor::python {

/// Turns the exceptions of \p Body, which launches, into Python's.
template <typename F> static PyObject *runLaunch(F Body) noexcept {
  try {
    guardReplay(Body);
    Py_RETURN_NONE;
  } catch (nb::python_error &Failure) {
    Failure.restore();
  } catch (const std::exception &Failure) {
    PyErr_SetString(PyExc_RuntimeError, Failure.what());
  }
  return nullptr;
}

[[gnu::noinline]] static void readSequence(nb::handle Object, const char *Name,
                                           uint32_t (&Extents)[3]) {
  const nb::tuple Given(Object);
  if (Given.empty() || Given.size() > 3)
    refuse(Name + (" has " + std::to_string(Given.size())) +
           " dimensions, and must have 1 to 3");
  for (size_t I = 0; I < Given.size(); ++I)
    Extents[I] = readCount(Given[I], Name);
}

static void readExtents(nb::handle Object, const char *Name,
                        uint32_t (&Extents)[3]) {
  Extents[1] = Extents[2] = 1;
  if (PyTuple_Check(Object.ptr()) || PyList_Check(Object.ptr()))
    readSequence(Object, Name, Extents);
  else
    Extents[0] = readCount(Object, Name);
}

static int32_t readSigned(nb::handle Object, const char *Name) {
  return static_cast<int32_t>(ElementType{dlpack::Int, 4}.read(Object, Name));
}

namespace {
struct LaunchKeywords {
  enum Index {
    Grid,
    Block,
    Shared,
    Cluster,
    Cooperative,
    Programmatic,
    Priority,
    Carveout,
    Count
  };
  static constexpr const char *Names[Count] = {
      "grid",        "block",        "shared",   "cluster",
      "cooperative", "programmatic", "priority", "carveout_percent"};

  LaunchKeywords() {
    for (int I = 0; I < Count; ++I)
      Interned[I] = PyUnicode_InternFromString(Names[I]);
  }

  Index find(PyObject *Name) const {
    for (int I = 0; I < Count; ++I)
      if (Interned[I] == Name)
        return Index(I);
    for (int I = 0; I < Count; ++I)
      if (PyUnicode_Compare(Interned[I], Name) == 0)
        return Index(I);
    refuse("a launch has no keyword '" +
           std::string(nb::str(nb::handle(Name)).c_str()) + "'");
  }

  std::array<PyObject *, Count> Interned;
};
} // namespace

/// \p Names is a tuple or null, and \p Values has an entry for each.
static se_launch_config readConfig(PyObject *const *Values, PyObject *Names) {
  using Key = LaunchKeywords;
  se_launch_config Config = {};
  Config.struct_size = sizeof(Config);
  unsigned Seen = 0;
  for (Py_ssize_t I = 0, End = Names ? PyTuple_GET_SIZE(Names) : 0; I < End;
       ++I) {
    const Key::Index Which =
        getImmortal<Key>().find(PyTuple_GET_ITEM(Names, I));
    const nb::handle Value = Values[I];
    const char *Name = Key::Names[Which];
    if (Value.is_none())
      continue;
    Seen |= 1U << Which;
    switch (Which) {
    case Key::Grid:
      readExtents(Value, Name, Config.grid);
      break;
    case Key::Block:
      readExtents(Value, Name, Config.block);
      break;
    case Key::Shared:
      Config.shared_bytes = readCount(Value, Name);
      break;
    case Key::Cluster:
      readExtents(Value, Name, Config.cluster);
      Config.flags |= SE_LAUNCH_CLUSTER;
      break;
    case Key::Cooperative:
    case Key::Programmatic:
      if (nb::bool_(Value))
        Config.flags |= Which == Key::Cooperative ? SE_LAUNCH_COOPERATIVE
                                                  : SE_LAUNCH_PROGRAMMATIC;
      break;
    case Key::Priority:
      Config.priority = readSigned(Value, Name);
      Config.flags |= SE_LAUNCH_PRIORITY;
      break;
    case Key::Carveout:
      Config.carveout_percent = readSigned(Value, Name);
      Config.flags |= SE_LAUNCH_CARVEOUT;
      break;
    case Key::Count:
      break;
    }
  }
  if (~Seen & (1U << Key::Grid | 1U << Key::Block))
    refuse("a launch needs the keywords grid and block");
  return Config;
}

static void checkCount(const Kernel &K, size_t Count) {
  if (const size_t Needed = K.getParameters().size(); Count != Needed)
    refuse(K.describe() + " takes " + std::to_string(Needed) +
           " arguments, but is given " + std::to_string(Count));
}

template <typename T> static T &unwrap(nb::handle Object) {
  static const nb::handle Type = nb::type<T>();
  if (!Object.type().is(Type) || !nb::inst_ready(Object))
    refuse("a launch needs a " +
           std::string(nb::str(Type.attr("__name__")).c_str()) + ", not " +
           describeTypeOf(Object));
  return *nb::inst_ptr<T>(Object);
}

/// With no stream, it is launched where its arrays' library would.
static void launch(Stream *On, const Kernel &K, PyObject *const *Given,
                   size_t Count, PyObject *Names) {
  se_launch_config Config = readConfig(Given + Count, Names);
  checkCount(K, Count);
  Arguments Converted(K, /*IsFromTriton=*/false);
  for (size_t I = 0; I < Count; ++I)
    Converted.add(Given[I]);
  On ? Converted.launch(*On, Config) : Converted.launchImplicitly(Config);
}

static PyObject *launchOnStream(PyObject *Self, PyObject *const *Given,
                                Py_ssize_t Count, PyObject *Names) {
  return runLaunch([&] {
    const Kernel &K = unwrap<Kernel>(Count ? Given[0] : Py_None);
    launch(&unwrap<Stream>(Self), K, Given + 1, Count - 1, Names);
  });
}

static PyObject *launchKernel(PyObject *Self, PyObject *const *Given,
                              Py_ssize_t Count, PyObject *Names) {
  return runLaunch(
      [&] { launch(nullptr, unwrap<Kernel>(Self), Given, Count, Names); });
}

namespace {
/// Takes the calls that Triton makes of a compiled kernel's launcher.
struct TritonLauncher {
  /// The positions of what Triton passes ahead of the kernel's own arguments.
  enum {
    GridX,
    NativeStream = 3,
    Function,
    LaunchMetadata = 6,
    EnterHook,
    ExitHook,
    FirstArgument
  };

  static void callHook(nb::handle Hook, nb::handle Metadata) {
    // A chain of hooks is always there, and nearly always empty.
    static const nb::handle Calls = PyUnicode_InternFromString("calls");
    if (!Hook.is_none() && nb::bool_(nb::getattr(Hook, Calls, Py_True)))
      Hook(Metadata);
  }

  void launch(PyObject *const *Given, size_t Count) const {
    if (Count < FirstArgument ||
        (!Picked.empty() && Picked.back() >= Count - FirstArgument))
      refuse("the launch has too few arguments for its Triton kernel");
    const Kernel &K = unwrap<Kernel>(Given[Function]);
    checkCount(K, Picked.size() + NullCount);
    se_launch_config Config = Shape;
    for (int I = 0; I < 3; ++I)
      Config.grid[I] = readCount(Given[GridX + I], "the grid");
    if (__builtin_mul_overflow(Config.grid[0], std::max(Shape.cluster[0], 1U),
                               &Config.grid[0]))
      refuse("the grid has more than 2^32 blocks in x");
    std::optional<void *> Native;
    if (const nb::handle Named = Given[NativeStream]; !Named.is_none())
      Native = reinterpret_cast<void *>(
          ElementType{dlpack::UInt, 8}.read(Named, "the stream"));

    callHook(Given[EnterHook], Given[LaunchMetadata]);
    Arguments Converted(K, /*IsFromTriton=*/true);
    for (const size_t Index : Picked)
      Converted.add(Given[FirstArgument + Index]);
    for (size_t I = 0; I < NullCount; ++I)
      Converted.add(Py_None);
    Converted.launchImplicitly(Config, Native);
    callHook(Given[ExitHook], Given[LaunchMetadata]);
  }

  /// All but the grid.
  se_launch_config Shape;
  /// Which of the kernel's own arguments are parameters, in rising order.
  std::vector<size_t> Picked;
  /// How many null pointers follow them.
  size_t NullCount;
};
} // namespace

static PyObject *launchForTriton(PyObject *Self, PyObject *const *Given,
                                 Py_ssize_t Count, PyObject *) {
  return runLaunch([&] { unwrap<TritonLauncher>(Self).launch(Given, Count); });
}

template <auto Function> static void addLaunchMethod(nb::handle Type) {
  static PyMethodDef Method = {
      "launch",
      reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(Function)),
      METH_FASTCALL | METH_KEYWORDS, "Queues a launch."};
  Type.attr("launch") = nb::steal(
      PyDescr_NewMethod(reinterpret_cast<PyTypeObject *>(Type.ptr()), &Method));
}

void bindLaunches(nb::module_ &M) {
  nb::class_<TritonLauncher>(M, "TritonLauncher")
      .def(nb::new_([](uint32_t Threads, uint32_t Cluster, size_t SharedBytes,
                       bool IsCooperative, bool IsProgrammatic,
                       std::vector<size_t> Picked, size_t NullCount) {
        se_launch_config Shape = {};
        Shape.struct_size = sizeof(Shape);
        Shape.block[0] = Threads;
        Shape.block[1] = Shape.block[2] = 1;
        Shape.shared_bytes = SharedBytes;
        Shape.flags = (IsCooperative ? SE_LAUNCH_COOPERATIVE : 0) |
                      (IsProgrammatic ? SE_LAUNCH_PROGRAMMATIC : 0);
        if (Cluster > 1) {
          Shape.cluster[0] = Cluster;
          Shape.cluster[1] = Shape.cluster[2] = 1;
        }
        std::sort(Picked.begin(), Picked.end());
        return TritonLauncher{Shape, std::move(Picked), NullCount};
      }));
  addLaunchMethod<launchOnStream>(nb::type<Stream>());
  addLaunchMethod<launchKernel>(nb::type<Kernel>());
  addLaunchMethod<launchForTriton>(nb::type<TritonLauncher>());
}

} // namespace streamexecutor::python
