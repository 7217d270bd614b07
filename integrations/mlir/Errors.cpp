//===- Errors.cpp - Failures of functions that return none ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Errors.h"

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace streamexecutor::mgpu {

se_error *makeError(SE_ErrorKind Kind, const char *Format, ...) {
  char Cause[1024];
  va_list Arguments;
  va_start(Arguments, Format);
  std::vsnprintf(Cause, sizeof(Cause), Format, Arguments);
  va_end(Arguments);
  return se_error_create(Kind, Cause);
}

static bool shouldKeepGoing() {
  const char *Setting = std::getenv("SE_MLIR_KEEP_GOING");
  return Setting && std::strcmp(Setting, "1") == 0;
}

void report(const char *Operation, se_error *Failure) {
  const se_site Site = {Operation, nullptr, 0};
  se_error_set_site(Failure, &Site);
  // A failure that has passed through a stream keeps its own site.
  const char *Message = se_error_message(Failure);
  const bool IsNamed =
      std::strncmp(Message, Operation, std::strlen(Operation)) == 0;
  std::fflush(stdout);
  std::fprintf(stderr, "streamexecutor-mlir: error: %s%s%s\n",
               IsNamed ? "" : Operation, IsNamed ? "" : ": ", Message);
  se_error_release(Failure);
  if (shouldKeepGoing())
    return;
  // Other threads may still use the statics that exit() would destroy, and
  // after abort() MLIR's runner asks for a report of a bug in LLVM.
  std::fflush(stderr);
  std::_Exit(EXIT_FAILURE);
}

} // namespace streamexecutor::mgpu
