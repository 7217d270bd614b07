//===- Caller.cpp - What the calling thread may do ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Base/Caller.h"

#include <pthread.h>

namespace streamexecutor::detail {

void watchForFork() {
  // Threads that race here register twice, which is harmless. A once-flag could
  // be left locked by a fork.
  static std::atomic<bool> IsWatching{false};
  if (IsWatching)
    return;
  pthread_atfork(nullptr, nullptr, [] { ProcessState |= ForkedChildBit; });
  IsWatching = true;
}

Error reportNoDriver() {
  if (isForkedChild())
    return make_error(ErrorKind::DriverUnavailable,
                      "this process was forked after the runtime started, and "
                      "cannot use it; call exec, or fork first");
  return invalidArgument(
      "a callback or a host kernel cannot use or wait for a device");
}

Error Operation::annotate(Error E) const {
  if (!E)
    return E;
  ErrorDetails Details = consumeAndGetDetails(std::move(E));
  if (Details.Operation.empty()) {
    Details.Operation = Name;
    Details.Location = Where;
    if (Details.KernelName.empty())
      Details.KernelName = KernelName.str();
  }
  return make_error(std::move(Details));
}

Error reportNullHandle(const char *What) {
  return invalidArgument(
      "the {0} was moved from or never created: its handle is null", What);
}

} // namespace streamexecutor::detail
