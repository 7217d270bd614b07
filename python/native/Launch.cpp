//===- Launch.cpp - The functions that launch -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Launch.h"
#include "Arguments.h"
#include "LaunchMethod.h"

#include <array>

namespace streamexecutor::python {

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

void bindLaunches() {
  addLaunchMethod<launchOnStream>(nb::type<Stream>());
  addLaunchMethod<launchKernel>(nb::type<Kernel>());
}

} // namespace streamexecutor::python
