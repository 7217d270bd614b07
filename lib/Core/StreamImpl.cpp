//===- StreamImpl.cpp - The core's state for one stream -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/StreamImpl.h"
#include "Core/CopyPlan.h"
#include "Core/GraphImpl.h"
#include "Core/MemoryCache.h"
#include "Core/Tracer.h"

namespace streamexecutor::detail {

Expected<Stream> StreamImpl::create(DeviceImpl &Device, Expected<Handle> Native,
                                    bool IsBorrowed) {
  if (Error E = Native ? startTraceFromEnvironment() : Native.takeError())
    return E;
  Device.collect();
  return Access::wrap<Stream>(
      makeRef<StreamImpl>(&Device, std::move(*Native), IsBorrowed));
}

StreamImpl::StreamImpl(Ref<DeviceImpl> Device, Handle Stream, bool IsBorrowed)
    : Backend(Device->getBackend()), Native(Stream.get()),
      Line(makeRef<Timeline>(std::move(Device), std::move(Stream))),
      IsBorrowed(IsBorrowed), Id(drawId<StreamImpl>()) {}

StreamImpl::~StreamImpl() {
  if (WaitsAtEnd)
    consumeError(synchronize());
  if (MemoryCache *Made = Cache.load())
    Made->close();
  Line->close(/*HasWaited=*/WaitsAtEnd);
  if (WaitsAtEnd)
    getDevice().collect();
}

void StreamImpl::finish() {
  // A wrapper may be made for each launch, so dropping one must not wait. But
  // a borrowed context may be destroyed next, so nothing may be left in it.
  WaitsAtEnd = mayWait() && (!IsBorrowed || getDevice().getContextId());
}

MemoryCache &StreamImpl::makeCache() {
  std::lock_guard Lock(Mutex);
  if (!Cache)
    Cache = new MemoryCache(Line);
  return *Cache;
}

void StreamImpl::fail(const Operation &Op, Error E) {
  ErrorDetails Details = consumeAndGetDetails(
      Op.annotate(Line->getLastLaunch().blame(std::move(E))));
  std::lock_guard Lock(Mutex);
  if (!Failure)
    Failure = std::move(Details);
  Failed = true;
}

Error StreamImpl::getStatus() const {
  if (isOK())
    return Error::success();
  std::lock_guard Lock(Mutex);
  return Failure ? make_error(*Failure) : Error::success();
}

Error StreamImpl::takeError() {
  std::lock_guard Lock(Mutex);
  if (!Failure)
    return Error::success();
  Error Taken = make_error(*Failure);
  if (Failure->Kind != ErrorKind::DeviceLost) {
    Failure.reset();
    Failed = false;
  }
  return Taken;
}

void StreamImpl::setPeer(DeviceImpl &Peer, bool IsEnabled) {
  std::lock_guard Lock(Mutex);
  Peers.erase(
      llvm::remove_if(
          Peers, [&](const Ref<DeviceImpl> &D) { return D.get() == &Peer; }),
      Peers.end());
  if (IsEnabled)
    Peers.emplace_back(&Peer);
  // A peer's buffer that is stamped with the current ticket passes unchecked.
  Line->advance();
}

Error StreamImpl::checkReaches(const DeviceImpl &Owner,
                               const Twine &What) const {
  if (&Owner == &getDevice())
    return Error::success();
  std::lock_guard Lock(Mutex);
  if (llvm::any_of(Peers,
                   [&](const Ref<DeviceImpl> &D) { return D.get() == &Owner; }))
    return Error::success();
  return getDevice().checkOwns(Owner, What);
}

Error StreamImpl::checkMemory(const MemoryRange &Range,
                              const Twine &What) const {
  if (Error E = checkRange(Range, nullptr, What))
    return E;
  return checkReaches(Range.Base->getDevice(), What);
}

Error StreamImpl::track(const Operation &Op, const SE_Command *Command,
                        llvm::ArrayRef<Resource *> Used,
                        llvm::function_ref<Error()> Queue) {
  const Ticket Before = Line->now();
  for (Resource *R : Used) {
    if (R->tryUse(*Line, Before))
      continue;
    if (Error E =
            R->isUsedOn(*Line) ? Error::success() : R->prepareFirstUse(*this))
      return E;
    R->use(*Line, Before);
  }
  Error Result =
      isTracing() ? traceOnStream(*this, Op, Command, Queue) : Queue();
  if (const Ticket After = Line->now(); After != Before)
    for (Resource *R : Used)
      R->use(*Line, After);
  return Result;
}

void StreamImpl::noteLaunch(const Operation &Op,
                            llvm::ArrayRef<Resource *> Used) {
  Line->getLastLaunch().note(
      static_cast<KernelImpl *>(Used[0])->getDemangledName(), Op.Where);
}

Error StreamImpl::submit(const Operation &Op, const SE_Command &Command,
                         llvm::ArrayRef<Resource *> Used) {
  if (Recording *Active = Recording::find(this)) {
    Active->Commands.add(Op, Command, Used);
    return Error::success();
  }
  auto Queue = [&] {
    if (Command.Launch)
      return Backend.launch(Native, *Command.Launch);
    if (Command.Copy)
      return Backend.copy(Native, *Command.Copy);
    if (Command.Fill)
      return Backend.fill(Native, *Command.Fill);
    return Backend.callback(Native, *Command.Callback);
  };
  // A driver may allocate at a kernel's or a buffer's first use.
  Error Result = getDevice().retryIfOutOfMemory(
      [&] { return track(Op, &Command, Used, Queue); });
  if (Command.Launch && !Result)
    noteLaunch(Op, Used);
  return Result;
}

Error StreamImpl::submit(const Operation &Op, const CopyPlan &Plan) {
  return Plan.forEachPiece(getDevice(), [&](const SE_Copy &Piece) {
    return submit(Op, makeCommand(Piece), Plan.getResources());
  });
}

Error StreamImpl::synchronize() {
  Error Result = Line->synchronize();
  if (isTracing())
    pollTrace(*this);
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
