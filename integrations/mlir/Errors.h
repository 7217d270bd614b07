//===- Errors.h - Failures of functions that return none --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_INTEGRATIONS_MLIR_ERRORS_H
#define STREAMEXECUTOR_INTEGRATIONS_MLIR_ERRORS_H

#include "streamexecutor-c/Base.h"

/// Passes a failure on to the caller.
#define SE_TRY(...)                                                            \
  do {                                                                         \
    if (se_error *Failure = (__VA_ARGS__))                                     \
      return Failure;                                                          \
  } while (false)

namespace streamexecutor::mgpu {

/// Makes an error, whose cause is formatted as by printf.
__attribute__((format(printf, 2, 3), returns_nonnull)) se_error *
makeError(SE_ErrorKind Kind, const char *Format, ...);

/// Prints and releases a failure. MLIR's code cannot see it and would go on to
/// wrong answers, so this ends the process, unless SE_MLIR_KEEP_GOING is set.
void report(const char *Operation, se_error *Failure);

/// Runs the body of an exported function, and reports what that returns.
template <typename F> void run(const char *Operation, F Body) {
  if (se_error *Failure = Body())
    report(Operation, Failure);
}

} // namespace streamexecutor::mgpu

#endif // STREAMEXECUTOR_INTEGRATIONS_MLIR_ERRORS_H
