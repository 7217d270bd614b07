//===- StreamImpl.cpp - The core's state for one stream -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/StreamImpl.h"

namespace streamexecutor::detail {

StreamImpl::StreamImpl(Ref<DeviceImpl> Device, Handle Stream)
    : Backend(Device->getBackend()), Native(Stream.get()),
      Line(makeRef<Timeline>(std::move(Device), std::move(Stream))) {}

StreamImpl::~StreamImpl() { Line->close(); }

void StreamImpl::finish() {
  if (mayWait())
    consumeError(synchronize());
}

void StreamImpl::fail(const Operation &Op, Error E) {
  ErrorDetails Details = consumeAndGetDetails(
      Op.annotate(Line->getLastLaunch().blame(std::move(E))));
  std::lock_guard Lock(FailureMutex);
  if (!Failure)
    Failure = std::move(Details);
  Failed = true;
}

Error StreamImpl::getStatus() const {
  if (isOK())
    return Error::success();
  std::lock_guard Lock(FailureMutex);
  return Failure ? make_error(*Failure) : Error::success();
}

Error StreamImpl::takeError() {
  std::lock_guard Lock(FailureMutex);
  if (!Failure)
    return Error::success();
  Error Taken = make_error(*Failure);
  if (Failure->Kind != ErrorKind::DeviceLost) {
    Failure.reset();
    Failed = false;
  }
  return Taken;
}

Error StreamImpl::checkMemory(const MemoryRange &Range,
                              const Twine &What) const {
  return checkRange(Range, &getDevice(), What);
}

Error StreamImpl::track(llvm::ArrayRef<Resource *> Used,
                        llvm::function_ref<Error()> Queue) {
  const Ticket Before = Line->now();
  for (Resource *R : Used)
    R->use(*Line, Before);
  Error Result = Queue();
  if (const Ticket After = Line->now(); After != Before)
    for (Resource *R : Used)
      R->use(*Line, After);
  return Result;
}

Error StreamImpl::submit(const Operation &, const SE_Command &Command,
                         llvm::ArrayRef<Resource *> Used) {
  return track(Used, [&] {
    if (Command.Launch)
      return Backend.launch(Native, *Command.Launch);
    if (Command.Copy)
      return Backend.copy(Native, *Command.Copy);
    if (Command.Fill)
      return Backend.fill(Native, *Command.Fill);
    return Backend.callback(Native, *Command.Callback);
  });
}

Error StreamImpl::synchronize() {
  Error Result = Line->synchronize();
  getDevice().collect();
  return Result;
}

Stream &enqueue(Stream &S, const Operation &Op,
                llvm::function_ref<Error(StreamImpl &)> Body) {
  StreamImpl *Impl = Access::getImpl(S).get();
  if (!Impl || !Impl->isOK())
    return S;
  Error E = checkMayCallDriver();
  if (!E)
    E = Body(*Impl);
  if (E)
    Impl->fail(Op, std::move(E));
  return S;
}

} // namespace streamexecutor::detail
