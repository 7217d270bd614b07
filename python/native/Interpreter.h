//===- Interpreter.h - Living with the interpreter --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Any call of the runtime may wait for a stream, and so for a callback that
/// needs the GIL. So no call that can reach a driver is made with the GIL held.
/// In return, the GIL guards all of this extension's own state.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PYTHON_NATIVE_INTERPRETER_H
#define STREAMEXECUTOR_PYTHON_NATIVE_INTERPRETER_H

#include "streamexecutor-c/StreamExecutor.h"

#include <memory>
#include <nanobind/nanobind.h>
#include <unistd.h>

namespace streamexecutor::python {

namespace nb = nanobind;

/// Before 3.14, Python ends a thread that asks for the GIL during exit by
/// unwinding it, which C++ answers with an abort. If that happens in \p Body,
/// which throws nothing itself, this parks the thread.
template <typename F> [[gnu::noinline]] void parkIfPythonEndsThread(F Body) {
  struct Guard {
    ~Guard() {
      while (IsArmed)
        pause();
    }
    bool IsArmed = true;
  } Parking;
  Body();
  Parking.IsArmed = false;
}

template <typename F> auto withoutGIL(F Body) {
  struct Scope {
    ~Scope() {
      parkIfPythonEndsThread([this] { PyEval_RestoreThread(Saved); });
    }
    PyThreadState *Saved;
  } Released = {PyEval_SaveThread()};
  return Body();
}

/// For the runtime's calls of Python. \p Body throws nothing.
template <typename F> void withGIL(F Body) {
  parkIfPythonEndsThread([&] {
    const PyGILState_STATE State = PyGILState_Ensure();
    Body();
    PyGILState_Release(State);
  });
}

/// Set once the interpreter is exiting. Handles are then left to the system.
inline bool IsExiting = false;

/// Releases a handle of any kind, and waits for no stream.
struct ReleaseHandle {
  void operator()(void *Handle) const {
    if (!IsExiting)
      withoutGIL([&] { se_release(Handle); });
  }
  void operator()(se_stream *Stream) const {
    if (!IsExiting)
      withoutGIL([&] { se_stream_detach(Stream); });
  }
};
template <typename T> using Handle = std::unique_ptr<T, ReleaseHandle>;

/// A value that is never destroyed, since it may hold Python's objects.
template <typename T> T &getImmortal() {
  static auto *Value = new T();
  return *Value;
}

} // namespace streamexecutor::python

#endif // STREAMEXECUTOR_PYTHON_NATIVE_INTERPRETER_H
