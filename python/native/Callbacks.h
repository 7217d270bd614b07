//===- Callbacks.h - Running Python in stream order -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PYTHON_NATIVE_CALLBACKS_H
#define STREAMEXECUTOR_PYTHON_NATIVE_CALLBACKS_H

#include "Stream.h"

namespace streamexecutor::python {

void queueCallback(Stream &On, const nb::callable &Function);

/// Raises what a callback has raised, if it was queued on \p Waited, a Stream,
/// or on a stream of \p Waited, a Device.
void raiseFailedCallback(const void *Waited);

/// Lets no more callbacks start, gives those that are running a moment to
/// finish, and prints the failures that no wait has raised.
void endCallbacks();

} // namespace streamexecutor::python

#endif // STREAMEXECUTOR_PYTHON_NATIVE_CALLBACKS_H
