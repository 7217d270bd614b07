//===- Caller.cpp - What the calling thread may do ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Caller.h"
#include "Core/GraphImpl.h"

#include <mutex>
#include <pthread.h>

namespace streamexecutor::detail {

void watchForFork() {
  static std::once_flag Registered;
  std::call_once(Registered, [] {
    pthread_atfork(nullptr, nullptr, [] { ProcessFlags |= ForkedChild; });
  });
}

Error checkMayCallDriver() {
  if (isForkedChild())
    return make_error(ErrorKind::DriverUnavailable,
                      "this process was forked after the runtime started, and "
                      "cannot use it; call exec, or fork first");
  if (ThisThread.CallbackDevice)
    return invalidArgument(
        "a callback or a host kernel cannot use or wait for a device");
  return Error::success();
}

Error checkNotInBody(const char *Action) {
  if (!ThisThread.ActiveRecording)
    return Error::success();
  return invalidArgument(
      "cannot {0} in the body of a replay, whose work is only being recorded",
      Action);
}

Error checkMayWait(const Operation &Op) {
  if (Error E = checkMayCallDriver())
    return E;
  auto Check = [] { return checkNotInBody("wait on the host"); };
  if (Recording *Active = ThisThread.ActiveRecording)
    Active->Target.fail(Op, Check());
  return Check();
}

bool mayWait() { return !isForkedChild() && !ThisThread.CallbackDevice; }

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

Error reportMovedFrom(const char *What) {
  return invalidArgument("the {0} was moved from, or never created", What);
}

} // namespace streamexecutor::detail
