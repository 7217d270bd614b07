//===- TritonLauncher.cpp - The launches that Triton makes ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "TritonLauncher.h"
#include "Arguments.h"
#include "LaunchMethod.h"

#include <nanobind/stl/vector.h>

namespace streamexecutor::python {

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

void bindTritonLauncher(nb::module_ &M) {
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
  addLaunchMethod<launchForTriton>(nb::type<TritonLauncher>());
}

} // namespace streamexecutor::python
