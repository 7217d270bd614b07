//===- Interpreter.cpp - Living with the interpreter ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Interpreter.h"

#include <condition_variable>
#include <mutex>
#include <unistd.h>
#include <vector>

namespace streamexecutor::python {

namespace {

/// What threads without the GIL share.
struct Visitors {
  std::mutex Mutex;
  std::condition_variable HasLeft;
  /// The rest is guarded by Mutex. IsExiting is set under the GIL too.
  bool IsExiting = false;
  unsigned Inside = 0;
  pid_t Process = 0;
  std::vector<PyObject *> Dropped;
  bool IsDropScheduled = false;
};

/// Before 3.14, Python ends a thread that asks for the GIL during exit by
/// unwinding it, which C++ answers with an abort. This parks the thread.
struct ParkIfUnwound {
  ~ParkIfUnwound() {
    while (IsArmed)
      pause();
  }
  bool IsArmed = true;
};

} // namespace

[[gnu::noinline]] static void retakeGIL(PyThreadState *Saved) {
  ParkIfUnwound Guard;
  PyEval_RestoreThread(Saved);
  Guard.IsArmed = false;
}

WithoutGIL::~WithoutGIL() { retakeGIL(Saved); }

EnterPython::EnterPython() {
  auto &All = getImmortal<Visitors>();
  {
    const std::lock_guard Lock(All.Mutex);
    IsIn = !All.IsExiting;
    All.Inside += IsIn;
    All.Process = getpid();
  }
  if (IsIn)
    State = PyGILState_Ensure();
}

EnterPython::~EnterPython() {
  if (!IsIn)
    return;
  PyGILState_Release(State);
  auto &All = getImmortal<Visitors>();
  const std::lock_guard Lock(All.Mutex);
  --All.Inside;
  All.HasLeft.notify_all();
}

static int dropNow(void *) {
  auto &All = getImmortal<Visitors>();
  std::vector<PyObject *> Dropped;
  {
    const std::lock_guard Lock(All.Mutex);
    Dropped.swap(All.Dropped);
    All.IsDropScheduled = false;
  }
  for (PyObject *Object : Dropped)
    Py_DECREF(Object);
  return 0;
}

void dropLater(PyObject *Object) {
  auto &All = getImmortal<Visitors>();
  const std::lock_guard Lock(All.Mutex);
  All.Dropped.push_back(Object);
  if (!All.IsExiting && !All.IsDropScheduled)
    All.IsDropScheduled = Py_AddPendingCall(dropNow, nullptr) == 0;
}

void prepareToExit() {
  auto &All = getImmortal<Visitors>();
  // The child of a fork has none of the threads that were inside.
  if (All.Process && All.Process != getpid()) {
    All.IsExiting = true;
    return;
  }
  {
    const std::lock_guard Lock(All.Mutex);
    All.IsExiting = true;
  }
  auto HaveAllLeft = [&] {
    std::unique_lock Lock(All.Mutex);
    return All.HasLeft.wait_for(Lock, std::chrono::milliseconds(50),
                                [&] { return !All.Inside; });
  };
  while (!withoutGIL(HaveAllLeft))
    if (PyErr_CheckSignals())
      throw nb::python_error();
}

void ReleaseHandle::operator()(void *Handle) const {
  if (!getImmortal<Visitors>().IsExiting)
    withoutGIL([&] { se_release(Handle); });
}

void ReleaseHandle::operator()(se_stream *Stream) const {
  if (!getImmortal<Visitors>().IsExiting)
    withoutGIL([&] { se_stream_detach(Stream); });
}

} // namespace streamexecutor::python
