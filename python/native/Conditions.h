//===- Conditions.h - Loops and branches ------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PYTHON_NATIVE_CONDITIONS_H
#define STREAMEXECUTOR_PYTHON_NATIVE_CONDITIONS_H

#include "Stream.h"

namespace streamexecutor::python {

void queueLoop(Stream &On, nb::handle Flag, nb::handle Body);
void queueBranch(Stream &On, nb::handle Flag, nb::handle Body);

} // namespace streamexecutor::python

#endif // STREAMEXECUTOR_PYTHON_NATIVE_CONDITIONS_H
