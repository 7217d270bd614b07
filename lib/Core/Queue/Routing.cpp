//===- Routing.cpp - Whether work is queued or recorded -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Queue/Routing.h"

namespace streamexecutor::detail {
namespace {

struct HelpedBodies {
  LeafMutex Mutex;
  /// Guarded by Mutex.
  llvm::DenseMap<uint64_t, StreamImpl *> ById;

  /// Never destroyed, since static objects may replay at exit.
  static HelpedBodies &get() {
    static auto *All = new HelpedBodies;
    return *All;
  }
};

} // namespace

BodyWorkers::BodyWorkers(StreamImpl &Body) {
  HelpedBodies &All = HelpedBodies::get();
  std::lock_guard Lock(All.Mutex);
  All.ById[Id] = &Body;
}

BodyWorkers::~BodyWorkers() {
  HelpedBodies &All = HelpedBodies::get();
  std::lock_guard Lock(All.Mutex);
  All.ById.erase(Id);
}

/// Marks the body that this thread is a worker of as incomplete, if it is still
/// running.
static bool spoilHelpedBody() {
  HelpedBodies &All = HelpedBodies::get();
  std::lock_guard Lock(All.Mutex);
  StreamImpl *Body = All.ById.lookup(ThisThread.HelpedBody);
  if (Body)
    Body->noteMissingWork();
  else
    ThisThread.HelpedBody = 0;
  return Body;
}

bool isBodyWorker() {
  if (LLVM_LIKELY(!ThisThread.HelpedBody))
    return false;
  HelpedBodies &All = HelpedBodies::get();
  std::lock_guard Lock(All.Mutex);
  return All.ById.count(ThisThread.HelpedBody);
}

Error enqueue(StreamImpl &S, const Operation &Op,
              llvm::function_ref<Error(StreamImpl &)> Work) {
  // The user's code may run before this returns, and destroy the stream.
  const Ref<StreamImpl> On = &route(S);
  Queue &Target = On->getQueue();
  if (Target.isOK()) {
    Error E = checkMayCallDriver();
    if (!E)
      E = Work(*On);
    if (LLVM_LIKELY(!E))
      return E;
    Target.fail(Op, std::move(E));
  }
  On->noteMissingWork();
  if (Error E = Target.getStatus())
    return E;
  return Op.annotate(invalidArgument("the work was refused or skipped, and "
                                     "another thread has taken the error"));
}

Error reportInBody(const char *Action) {
  return invalidArgument(
      "cannot {0} in the body of a replay, whose work is only being recorded",
      Action);
}

Error checkNotInBody(const char *Action, const StreamImpl &On) {
  return ThisThread.Body || On.isRecorder() ? reportInBody(Action)
                                            : Error::success();
}

Error checkMayWait(const Operation &Op, StreamImpl *On) {
  if (Error E = checkMayCallDriver())
    return E;
  StreamImpl *Body = On && On->isRecorder() ? On : ThisThread.Body;
  constexpr const char *Action = "wait on the host";
  if (LLVM_LIKELY(!Body))
    return ThisThread.HelpedBody && spoilHelpedBody() ? reportInBody(Action)
                                                      : Error::success();
  Body->getQueue().fail(Op, reportInBody(Action));
  Body->noteMissingWork();
  return reportInBody(Action);
}

} // namespace streamexecutor::detail
