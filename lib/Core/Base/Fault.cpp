//===- Fault.cpp - A device's loss, where the platform knows of none ------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Base/Fault.h"
#include "llvm/ADT/STLExtras.h"

namespace streamexecutor::detail {

void Fault::set(const std::string &NewCause) {
  std::unique_lock Lock(Mutex);
  if (isSet())
    return;
  Cause = NewCause;
  IsSet = true;
  const auto Others = std::exchange(Dependents, {});
  Lock.unlock();
  for (const std::weak_ptr<Fault> &Other : Others)
    if (const std::shared_ptr<Fault> Live = Other.lock())
      Live->set(NewCause);
}

void Fault::passOnTo(const std::shared_ptr<Fault> &Dependent) {
  std::unique_lock Lock(Mutex);
  if (isSet()) {
    Lock.unlock();
    return Dependent->set(Cause);
  }
  llvm::erase_if(Dependents, [&](const std::weak_ptr<Fault> &Known) {
    return Known.expired() || Known.lock() == Dependent;
  });
  Dependents.push_back(Dependent);
}

} // namespace streamexecutor::detail
