//===- NativeCalls.h - Queueing a library's work ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PYTHON_NATIVE_NATIVECALLS_H
#define STREAMEXECUTOR_PYTHON_NATIVE_NATIVECALLS_H

#include "Stream.h"

namespace streamexecutor::python {

void queueNative(Stream &On, nb::handle Function, nb::handle Reads,
                 nb::handle Writes, nb::handle Version);

/// Whether this thread is running the function of a native call.
bool isInNativeCall();

} // namespace streamexecutor::python

#endif // STREAMEXECUTOR_PYTHON_NATIVE_NATIVECALLS_H
