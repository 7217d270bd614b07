//===- TritonLauncher.h - The launches that Triton makes --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PYTHON_NATIVE_TRITONLAUNCHER_H
#define STREAMEXECUTOR_PYTHON_NATIVE_TRITONLAUNCHER_H

#include "Interpreter.h"

namespace streamexecutor::python {

/// Adds the class TritonLauncher, which `streamexecutor.triton` uses.
void bindTritonLauncher(nb::module_ &M);

} // namespace streamexecutor::python

#endif // STREAMEXECUTOR_PYTHON_NATIVE_TRITONLAUNCHER_H
