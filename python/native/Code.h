//===- Code.h - Modules, kernels and the CUDA compiler ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PYTHON_NATIVE_CODE_H
#define STREAMEXECUTOR_PYTHON_NATIVE_CODE_H

#include "Device.h"

namespace streamexecutor::python {

/// Adds those classes and functions, and the methods of Device that make them.
void bindCode(nb::module_ &M, nb::class_<Device> &Devices);

} // namespace streamexecutor::python

#endif // STREAMEXECUTOR_PYTHON_NATIVE_CODE_H
