//===- Submit.cpp - How work reaches a platform ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Queue/Submit.h"
#include "Core/Command/CopyPlan.h"
#include "Core/Command/Observer.h"
#include "Core/Memory/Registration.h"
#include "Core/Queue/Queue.h"
#include "Core/Queue/Transfer.h"

namespace streamexecutor::detail {

/// What all work goes through, on a stream or not. \p Run may be called again
/// if it runs out of memory, since a driver may allocate at a first use.
template <typename F>
static Error dispatch(DeviceImpl &Device, Collector &Garbage, Timeline *On,
                      const Command &C, F Run) {
  for (const BufferUse &Use : C.Uses)
    if (!Use.Base)
      undoStalePins(Use.Offset, Use.Bytes == SE_UNKNOWN_SIZE ? 1 : Use.Bytes);
  return Observer::observeAll(Device, On, C, [&] {
    // A native call that failed may have queued a part of its work.
    return C.Tag == Command::Kind::Native ? Run()
                                          : Garbage.retryIfOutOfMemory(Run);
  });
}

Error Queue::submit(const Command &C) {
  // A callback may block for as long as it likes. Whoever waits for a buffer
  // that was used before it must not have to wait for it too.
  if (Error E =
          C.hasCallbacks() ? Progress->seal(Progress->now()) : Error::success())
    return E;
  return dispatch(getDevice(), Garbage, Progress.get(), C,
                  [&] { return stampAndRun(C); });
}

Error Queue::stampAndRun(const Command &C) {
  const Command *Launch = C.getLastLaunch();
  Submission Call(*Progress, Launch ? &Launch->getKernel() : nullptr);
  Error Result = Error::success();
  // The memory of a device with no path to this one gets no stamp, which would
  // tie the two devices' lifetimes together. The host copies such memory, and
  // has finished on return.
  C.forEachResource([&](Resource &R) {
    if (!Result && getDevice().isConnectedTo(R.getDevice()))
      Result = R.stamp(*Progress, Call.getTicket());
  });
  if (Result)
    return Result;

  // A copy that the host drives waits for the stream, and is then finished, so
  // it is not stamped again.
  if (const auto Way = C.Tag == Command::Kind::Copy
                           ? TransferEngine::chooseWay(getDevice(), C)
                           : TransferEngine::Direct;
      LLVM_UNLIKELY(Way != TransferEngine::Direct)) {
    Error E = Progress->waitFor(Progress->now());
    if (!E)
      return getDevice().get<TransferEngine>().copy(CopyPlan(C), Way);
    // A stream that is being captured cannot be waited for.
    if (Way != TransferEngine::Staged || !hasKind(E, ErrorKind::Unsupported))
      return E;
    consumeError(std::move(E));
  }

  Result = C.queueOn(Backend, getHandle());
  if (const Ticket Now = Call.getLaterTicket())
    C.forEachResource([&](Resource &R) { R.setStamp(*Progress, Now); });
  if (Launch && !Result)
    Progress->getLastLaunch().note(Launch->getKernel().getDemangledName(),
                                   Launch->Op.Name, Launch->Op.Where);
  return Result;
}

Error submitAndWait(DeviceImpl &Device, const Command &C) {
  for (const BufferUse &Use : C.Uses)
    if (Error E = Use.Base ? Use.Base->waitUntilIdle() : Error::success()) {
      HostWait Failed;
      Failed.cover(C.Uses);
      return Failed.finish(std::move(E));
    }
  return dispatch(Device, Device.get<Collector>(), nullptr, C, [&] {
    return Device.get<TransferEngine>().copy(
        CopyPlan(C), TransferEngine::chooseWay(Device, C));
  });
}

} // namespace streamexecutor::detail
