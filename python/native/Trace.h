//===- Trace.h - Tracing, as a with block -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PYTHON_NATIVE_TRACE_H
#define STREAMEXECUTOR_PYTHON_NATIVE_TRACE_H

#include "Interpreter.h"

namespace streamexecutor::python {

void bindTraces(nb::module_ &M);

} // namespace streamexecutor::python

#endif // STREAMEXECUTOR_PYTHON_NATIVE_TRACE_H
