//===- Site.h - The user's line of Python -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PYTHON_NATIVE_SITE_H
#define STREAMEXECUTOR_PYTHON_NATIVE_SITE_H

#include "Interpreter.h"

#include <string>

namespace streamexecutor::python {

/// The innermost line of the user's that is running. Its file's name stays
/// valid, and at one address, for good.
se_site findSite(const char *Operation);

/// Tells the checker, if it is on, that this line makes the next buffer.
void announceBuffer();

/// Code under this directory does not count as the user's.
void skipFramesIn(const std::string &Directory);

} // namespace streamexecutor::python

#endif // STREAMEXECUTOR_PYTHON_NATIVE_SITE_H
