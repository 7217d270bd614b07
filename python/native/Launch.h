//===- Launch.h - The functions that launch ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PYTHON_NATIVE_LAUNCH_H
#define STREAMEXECUTOR_PYTHON_NATIVE_LAUNCH_H

#include "Interpreter.h"

namespace streamexecutor::python {

/// Adds `launch` to Stream and to Kernel, and the class TritonLauncher. They
/// take their arguments as the interpreter has them, with no tuple or dict.
void bindLaunches(nb::module_ &M);

} // namespace streamexecutor::python

#endif // STREAMEXECUTOR_PYTHON_NATIVE_LAUNCH_H
