//===- LaunchMethod.h - What methods that launch share ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
/// \file
/// Such a method takes its arguments as the interpreter has them, with no tuple
/// or dict, so it is bound by hand and not through nanobind.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PYTHON_NATIVE_LAUNCHMETHOD_H
#define STREAMEXECUTOR_PYTHON_NATIVE_LAUNCHMETHOD_H

#include "Kernel.h"
#include "Submission.h"

namespace streamexecutor::python {

/// Turns the exceptions of \p Body, which launches, into Python's.
template <typename F> PyObject *runLaunch(F Body) noexcept {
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

inline void checkCount(const Kernel &K, size_t Count) {
  if (const size_t Needed = K.getParameters().size(); Count != Needed)
    refuse(K.describe() + " takes " + std::to_string(Needed) +
           " arguments, but is given " + std::to_string(Count));
}

template <typename T> T &unwrap(nb::handle Object) {
  static const nb::handle Type = nb::type<T>();
  if (!Object.type().is(Type) || !nb::inst_ready(Object))
    refuse("a launch needs a " +
           std::string(nb::str(Type.attr("__name__")).c_str()) + ", not " +
           describeTypeOf(Object));
  return *nb::inst_ptr<T>(Object);
}

template <auto Function> void addLaunchMethod(nb::handle Type) {
  static PyMethodDef Method = {
      "launch",
      reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(Function)),
      METH_FASTCALL | METH_KEYWORDS, "Queues a launch."};
  Type.attr("launch") = nb::steal(
      PyDescr_NewMethod(reinterpret_cast<PyTypeObject *>(Type.ptr()), &Method));
}

} // namespace streamexecutor::python

#endif // STREAMEXECUTOR_PYTHON_NATIVE_LAUNCHMETHOD_H
