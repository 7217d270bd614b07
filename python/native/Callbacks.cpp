//===- Callbacks.cpp - Running Python in stream order ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Callbacks.h"
#include "Submission.h"

#include <atomic>
#include <list>

namespace streamexecutor::python {

namespace {
struct FailedCallback {
  ObjectRef<Stream> On;
  nb::python_error Exception;
};
using FailedCallbacks = std::list<FailedCallback>;

/// Threads without the GIL read and change these. One counts itself before it
/// looks at HaveEnded, so either it sees that, or endCallbacks() sees it.
std::atomic<bool> HaveEnded{false};
std::atomic<unsigned> RunningCount{0};
} // namespace

/// \p Context is a tuple of the function and its stream. Whoever queued it
/// keeps that alive, so no thread of the runtime's ever has to release an
/// object.
static void runCallback(void *Context) {
  ++RunningCount;
  if (!HaveEnded)
    withGIL([Pair = static_cast<PyObject *>(Context)] {
      if (PyObject *Result = PyObject_CallNoArgs(PyTuple_GET_ITEM(Pair, 0)))
        Py_DECREF(Result);
      else
        getImmortal<FailedCallbacks>().push_back(
            {nb::borrow(PyTuple_GET_ITEM(Pair, 1)), nb::python_error()});
    });
  --RunningCount;
}

void queueCallback(Stream &On, const nb::callable &Function) {
  const se_site Site = findSite("Stream.callback");
  if (HaveEnded)
    refuse("no callback can run, since the interpreter is exiting");
  const nb::tuple Pair = nb::make_tuple(Function, nb::find(On));
  On.enqueue(Site.operation, [&] {
    return se_stream_callback(On.get(), {runCallback, nullptr, Pair.ptr()},
                              &Site);
  });
  if (Replay *Recording = findRecording(On))
    return Recording->keepCallback(Pair);
  On.keep([&](KeptObjects &Kept) {
    Kept.keep(Pair, nullptr, 0, [] { return nb::object(); });
  });
}

void raiseFailedCallback(const void *Waited) {
  auto &All = getImmortal<FailedCallbacks>();
  const auto Found =
      std::find_if(All.begin(), All.end(), [&](const FailedCallback &F) {
        return &*F.On == Waited || &*F.On->getDevice() == Waited;
      });
  if (Found == All.end())
    return;
  FailedCallbacks Taken;
  Taken.splice(Taken.end(), All, Found);
  throw std::move(Taken.front().Exception);
}

void endCallbacks() {
  constexpr double GraceSeconds = 2;
  HaveEnded = true;
  waitInterruptibly(
      "exit", GraceSeconds, [](uint64_t, bool *IsDone) -> se_error * {
        if (!(*IsDone = !RunningCount))
          std::this_thread::sleep_for(std::chrono::milliseconds(1));
        return nullptr;
      });
  for (FailedCallback &Each : std::exchange(getImmortal<FailedCallbacks>(), {}))
    Each.Exception.discard_as_unraisable("a callback that was not waited for");
}

} // namespace streamexecutor::python
