//===- Fault.h - A device's loss, where the platform knows of none --------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_BASE_FAULT_H
#define STREAMEXECUTOR_LIB_CORE_BASE_FAULT_H

#include "Core/Base/Mutex.h"
#include "streamexecutor/Error.h"

#include <memory>
#include <vector>

namespace streamexecutor::detail {

/// Says whether a device is lost in a way that its platform may not report: the
/// user's code threw on its behalf, or only the collector saw the failure.
/// It is shared, so that it can be passed on without keeping a device alive.
class Fault {
public:
  bool isSet() const { return IsSet.load(std::memory_order_acquire); }

  /// A DeviceLost error with the first cause, or success.
  Error get() const {
    return LLVM_LIKELY(!isSet()) ? Error::success()
                                 : make_error(ErrorKind::DeviceLost, Cause);
  }

  void set(const std::string &NewCause);

  /// Has \p Dependent set whenever this is, since its device uses this one's
  /// results.
  void passOnTo(const std::shared_ptr<Fault> &Dependent);

private:
  std::atomic<bool> IsSet{false};
  LeafMutex Mutex;
  /// Written once, before IsSet and under Mutex.
  std::string Cause;
  /// Guarded by Mutex.
  std::vector<std::weak_ptr<Fault>> Dependents;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_BASE_FAULT_H
