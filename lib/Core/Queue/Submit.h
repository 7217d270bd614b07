//===- Submit.h - How work reaches a platform -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_QUEUE_SUBMIT_H
#define STREAMEXECUTOR_LIB_CORE_QUEUE_SUBMIT_H

#include "Core/Command/Command.h"

namespace streamexecutor::detail {

/// Spans the call that gives work to a platform, with no lock.
///
/// The work's resources are stamped with getTicket() before that call. Another
/// thread may meanwhile advance the ticket and record a fence, which then lies
/// ahead of the work. A ticket advances before its fence is recorded, so it is
/// enough to read it again after the call, and to stamp anew if it has moved.
class Submission {
public:
  /// \p Kernel is that of a launch, or null.
  Submission(Timeline &On, const KernelImpl *Kernel)
      : On(On), Before(On.now()),
        HostCalls(Kernel ? Kernel->getHostCallCount() : nullptr) {
    if (HostCalls)
      ++*HostCalls;
  }
  Submission(const Submission &) = delete;
  Submission &operator=(const Submission &) = delete;
  ~Submission() {
    if (HostCalls)
      --*HostCalls;
  }

  Ticket getTicket() const { return Before; }

  /// After the platform's call, gives the ticket with which the resources must
  /// be stamped again, or zero if the ticket has not moved.
  Ticket getLaterTicket() const {
    const Ticket Now = On.now();
    return Now == Before ? 0 : Now;
  }

private:
  Timeline &On;
  const Ticket Before;
  /// Null unless the work runs a host kernel.
  std::atomic<uint32_t> *const HostCalls;
};

/// Runs a copy that is on no stream, after the work queued on its buffers. It
/// is finished when this returns.
Error submitAndWait(DeviceImpl &Device, const Command &C);

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_QUEUE_SUBMIT_H
