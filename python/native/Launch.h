//===- Launch.h - The functions that launch ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PYTHON_NATIVE_LAUNCH_H
#define STREAMEXECUTOR_PYTHON_NATIVE_LAUNCH_H

namespace streamexecutor::python {

/// Adds `launch` to Stream and to Kernel.
void bindLaunches();

} // namespace streamexecutor::python

#endif // STREAMEXECUTOR_PYTHON_NATIVE_LAUNCH_H
