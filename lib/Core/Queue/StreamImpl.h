//===- StreamImpl.h - What a public Stream points to ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_QUEUE_STREAMIMPL_H
#define STREAMEXECUTOR_LIB_CORE_QUEUE_STREAMIMPL_H

#include "Core/Command/Command.h"

namespace streamexecutor::detail {

class Queue;

/// Takes checked commands. A Queue gives them to the platform. A recorder,
/// which is the stream that a replay's body is given, keeps them for a graph,
/// and leaves all else to the Queue that it stands for.
class StreamImpl : public Object {
public:
  Queue &getQueue() const { return Target; }
  bool isRecorder() const { return IsRecorder; }

  /// Whether this is a Queue that has not failed.
  bool takesQuickLaunches() const {
    return !Detour.load(std::memory_order_relaxed);
  }

  /// False for a recorder whose body has returned.
  virtual bool isOpen() const { return true; }

  virtual Error submit(const Command &C) = 0;

  /// Sets \p Range, which is empty, to memory in stream order.
  virtual Error allocate(size_t Bytes, MemoryRange &Range) = 0;

  /// Keeps a buffer for the work that this has been given, and has not yet
  /// queued.
  virtual void keepForRecordedWork(Buffer &) {}

  /// Says that work which was given to this was refused or skipped.
  virtual void noteMissingWork() {}

protected:
  StreamImpl(Queue &Target, bool IsRecorder)
      : Object(HandleKind::Stream), Detour(IsRecorder), IsRecorder(IsRecorder),
        Target(Target) {}

  /// Set for a recorder, and for a Queue that has failed. It is one flag, so
  /// that a launch tests for both at once.
  std::atomic<bool> Detour;

private:
  const bool IsRecorder;
  Queue &Target;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_QUEUE_STREAMIMPL_H
