//===- LastLaunch.cpp - The suspect when a device is lost -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Lifetime/LastLaunch.h"

namespace streamexecutor::detail {

void LastLaunch::forget(const std::string &KernelName) {
  std::lock_guard Lock(Mutex);
  const std::string *Latest = &KernelName;
  if (Name.compare_exchange_strong(Latest, nullptr))
    ForgottenName = KernelName;
}

void LastLaunch::forgetAny() {
  std::lock_guard Lock(Mutex);
  if (const std::string *Latest = Name.exchange(nullptr))
    ForgottenName = *Latest;
}

Error LastLaunch::blame(Error E) const {
  if (!E)
    return E;
  ErrorDetails Details = consumeAndGetDetails(std::move(E));
  if (const KeptSite *Call = Site; Call &&
                                   Details.Kind == ErrorKind::DeviceLost &&
                                   Details.Operation.empty()) {
    std::lock_guard Lock(Mutex);
    const std::string *Latest = Name.load();
    Details.Operation = Call->Operation;
    Details.KernelName = Latest ? *Latest : ForgottenName;
    Details.Location = {Call->File, Line.load()};
    Details.Cause +=
        " (this was the stream's last launch; the fault may lie in "
        "earlier work on the device)";
  }
  return make_error(std::move(Details));
}

} // namespace streamexecutor::detail
