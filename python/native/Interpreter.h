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

namespace streamexecutor::python {

namespace nb = nanobind;

/// Lets go of the GIL while it lives.
class WithoutGIL {
public:
  WithoutGIL() : Saved(PyEval_SaveThread()) {}
  WithoutGIL(const WithoutGIL &) = delete;
  WithoutGIL &operator=(const WithoutGIL &) = delete;
  ~WithoutGIL();

private:
  PyThreadState *const Saved;
};

template <typename F> auto withoutGIL(F Body) {
  const WithoutGIL Scope;
  return Body();
}

/// Takes the GIL on a thread of the runtime's, unless the interpreter is
/// exiting. Exit waits for this to go.
class EnterPython {
public:
  EnterPython();
  EnterPython(const EnterPython &) = delete;
  EnterPython &operator=(const EnterPython &) = delete;
  ~EnterPython();

  explicit operator bool() const { return IsIn; }

private:
  bool IsIn;
  PyGILState_STATE State = PyGILState_UNLOCKED;
};

/// Gives up a reference from any thread, and never waits for the GIL.
void dropLater(PyObject *Object);

/// From now on no callback starts, and handles are left to the system.
void prepareToExit();

/// Releases a handle of any kind, and waits for no stream.
struct ReleaseHandle {
  void operator()(void *Handle) const;
  void operator()(se_stream *Stream) const;
};
template <typename T> using Handle = std::unique_ptr<T, ReleaseHandle>;

/// A value that is never destroyed, since it may hold Python's objects.
template <typename T> T &getImmortal() {
  static auto *Value = new T();
  return *Value;
}

} // namespace streamexecutor::python

#endif // STREAMEXECUTOR_PYTHON_NATIVE_INTERPRETER_H
