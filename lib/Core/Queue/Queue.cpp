//===- Queue.cpp - A stream of a device -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Queue/Queue.h"
#include "Core/Command/Observer.h"

namespace streamexecutor::detail {

Queue::Queue(DeviceImpl &Device, Handle Stream, bool IsBorrowed)
    : StreamImpl(*this, /*IsRecorder=*/false), Backend(Device.getBackend()),
      Progress(makeRef<Timeline>(&Device, std::move(Stream))),
      Garbage(Device.get<Collector>()), IsBorrowed(IsBorrowed) {
  if (IsBorrowed && isChecking())
    noteExposed(*Progress);
}

Queue::~Queue() {
  if (WaitsAtEnd)
    getDevice().keepIfLoss(synchronize());
  if (MemoryCache *Made = Cache.load())
    Made->close();
  Progress->close(/*HasWaited=*/WaitsAtEnd);
  Garbage.watchUntilEnd(*Progress);
  if (WaitsAtEnd)
    Garbage.collect();
}

void Queue::finish() {
  // A program may borrow a driver's stream for each launch, so dropping it must
  // not wait. But if the context is borrowed too, the program may destroy that
  // next, so nothing may be left in it.
  WaitsAtEnd = mayCallDriver() && (!IsBorrowed || getDevice().getContextId());
}

MemoryCache &Queue::makeCache() {
  MemoryCache *Made = new MemoryCache(Progress), *Earlier = nullptr;
  if (Cache.compare_exchange_strong(Earlier, Made))
    return *Made;
  Made->close();
  return *Earlier;
}

Error Queue::synchronize() {
  HostWait Wait;
  Wait.cover(*Progress);
  Error Result = Progress->synchronize();
  Wait.finishSilently();
  noteIdle();
  return Result;
}

void Queue::noteIdle() {
  if (Observer::isAnyEnabled())
    Observer::noteWaitToAll(*Progress);
  Garbage.collect(Progress.get());
}

void Queue::fail(const Operation &Op, Error E) {
  if (isForkedChild()) {
    Detour = true;
    return consumeError(std::move(E));
  }
  ErrorDetails Details = consumeAndGetDetails(
      Op.annotate(Progress->getLastLaunch().blame(std::move(E))));
  std::lock_guard Lock(Mutex);
  if (!Failure)
    Failure = std::move(Details);
  Detour = true;
}

void Queue::failWithFindings(const Operation &Op, HostWait &Wait) {
  Error Earlier = getStatus();
  const bool HasRoom = !Earlier || hasKind(Earlier, ErrorKind::DeviceLost);
  consumeError(std::move(Earlier));
  if (!HasRoom)
    return Wait.finishSilently();
  if (Error Found = Wait.finish(Error::success())) {
    ErrorDetails Details = consumeAndGetDetails(Op.annotate(std::move(Found)));
    std::lock_guard Lock(Mutex);
    Failure = std::move(Details);
    Detour = true;
  }
}

Error Queue::getStatus() const {
  if (isOK())
    return Error::success();
  if (isForkedChild())
    return reportNoDriver();
  std::lock_guard Lock(Mutex);
  return Failure ? make_error(*Failure) : Error::success();
}

Error Queue::takeError() {
  if (isForkedChild())
    return Detour.exchange(false) ? reportNoDriver() : Error::success();
  std::lock_guard Lock(Mutex);
  if (!Failure)
    return Error::success();
  Error Taken = make_error(*Failure);
  if (Failure->Kind != ErrorKind::DeviceLost) {
    Failure.reset();
    Detour = false;
  }
  return Taken;
}

void Queue::setPeer(DeviceImpl &Peer, bool IsEnabled) {
  // The caller has a reference to the peer, so this does not drop the last.
  std::lock_guard Lock(Mutex);
  llvm::erase_if(Peers,
                 [&](const Ref<DeviceImpl> &D) { return D.get() == &Peer; });
  if (IsEnabled)
    Peers.emplace_back(&Peer);
}

Error Queue::checkReaches(const DeviceImpl &Owner, const Twine &What) const {
  if (&Owner == &getDevice())
    return Error::success();
  std::lock_guard Lock(Mutex);
  if (llvm::any_of(Peers,
                   [&](const Ref<DeviceImpl> &D) { return D.get() == &Owner; }))
    return Error::success();
  return getDevice().checkOwns(Owner, What);
}

Error Queue::checkMemory(const MemoryRange &Range, const Twine &What) const {
  if (Error E = checkRange(Range, nullptr, What))
    return E;
  return checkReaches(Range.Base->getDevice(), What);
}

Owner<StreamImpl> &Queue::getBodyOwner() {
  std::lock_guard Lock(Mutex);
  return BodyStreams[std::this_thread::get_id()];
}

} // namespace streamexecutor::detail
