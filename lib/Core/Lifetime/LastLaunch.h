//===- LastLaunch.h - The suspect when a device is lost -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_LIFETIME_LASTLAUNCH_H
#define STREAMEXECUTOR_LIB_CORE_LIFETIME_LASTLAUNCH_H

#include "Core/Base/Mutex.h"
#include "Core/Base/Site.h"

#include <atomic>

namespace streamexecutor::detail {

/// Remembers a stream's latest launch at the cost of a few plain stores. A
/// fault is reported by some later call, which can then name the kernel.
class LastLaunch {
public:
  /// \p KernelName must be passed to forget() before it is destroyed.
  void note(const std::string &KernelName, const char *Operation,
            SourceLocation Where) {
    Name.store(&KernelName, std::memory_order_release);
    if (const KeptSite *Last = Site.load(std::memory_order_acquire);
        LLVM_UNLIKELY(!Last || !Last->isOf(Operation, Where.File)))
      Site.store(&KeptSite::get(Operation, Where.File),
                 std::memory_order_release);
    Line.store(Where.Line, std::memory_order_relaxed);
  }

  /// Keeps a copy in place of \p KernelName, if that is the latest.
  void forget(const std::string &KernelName);
  void forgetAny();

  /// If \p E says that the device is lost, attributes it to the launch.
  Error blame(Error E) const;

private:
  std::atomic<const std::string *> Name{nullptr};
  std::atomic<const KeptSite *> Site{nullptr};
  std::atomic<unsigned> Line{0};

  /// Held to read through Name, and to let go of it.
  mutable LeafMutex Mutex;
  std::string ForgottenName;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_LIFETIME_LASTLAUNCH_H
