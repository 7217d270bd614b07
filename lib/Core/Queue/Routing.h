//===- Routing.h - Whether work is queued or recorded -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_QUEUE_ROUTING_H
#define STREAMEXECUTOR_LIB_CORE_QUEUE_ROUTING_H

#include "Core/Queue/Queue.h"

namespace streamexecutor::detail {

/// Where the work that this thread gives to \p Given goes. This alone decides
/// whether work is recorded, which happens if \p Given is the argument of a
/// body that is still running, on whichever thread, or if this thread is
/// running a body for the same stream.
inline StreamImpl &route(StreamImpl &Given) {
  if (Given.isRecorder() && Given.isOpen())
    return Given;
  Queue &Target = Given.getQueue();
  StreamImpl *Body = ThisThread.Body;
  return Body && &Body->getQueue() == &Target ? *Body : Target;
}

/// The frame of all queued work: skips a failed stream, runs \p Work on what
/// route() gives, and keeps its failure on the stream. Unless the work was
/// queued, this returns the stream's status.
Error enqueue(StreamImpl &S, const Operation &Op,
              llvm::function_ref<Error(StreamImpl &)> Work);

/// The other threads that have given a running body work. While this lives,
/// they count as being in the body, and may not wait for results that are not
/// there.
class BodyWorkers {
public:
  explicit BodyWorkers(StreamImpl &Body);
  BodyWorkers(const BodyWorkers &) = delete;
  BodyWorkers &operator=(const BodyWorkers &) = delete;
  ~BodyWorkers();

  void addThisThread() const { ThisThread.HelpedBody = Id; }

private:
  const uint64_t Id = drawId<BodyWorkers>();
};

/// Whether this thread is among the workers of a body that is still running.
bool isBodyWorker();

/// Says that \p Action cannot be part of a replay.
Error reportInBody(const char *Action);

/// Fails if this thread is running a body, or if \p On records for one.
Error checkNotInBody(const char *Action, const StreamImpl &On);

/// Fails where the user may not wait for a device. In a body, or on the stream
/// \p On that one was given, it fails the replay too, since what follows may
/// rest on results that are not there.
Error checkMayWait(const Operation &Op, StreamImpl *On = nullptr);

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_QUEUE_ROUTING_H
