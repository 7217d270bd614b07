//===- Checker.h - Turns the checker on -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_CHECKER_CHECKER_H
#define STREAMEXECUTOR_LIB_CORE_CHECKER_CHECKER_H

#include "streamexecutor/Error.h"

namespace streamexecutor::detail {

/// Reads SE_CHECK and its settings, if that is still to do. Once that has
/// succeeded, they are not read again.
Error startCheckerFromEnvironment();

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_CHECKER_CHECKER_H
