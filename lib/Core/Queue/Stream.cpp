//===- Stream.cpp - A stream's status, and its peers ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Queue/Routing.h"
#include "streamexecutor/Device.h"

namespace streamexecutor {

using namespace detail;

Error Stream::blockHostUntilDone(SourceLocation Where) {
  const Operation Op{"blockHostUntilDone", Where};
  // A callback or a deleter may destroy the stream during the wait.
  const Ref<StreamImpl> On = route(*this);
  if (Error E = On ? checkMayWait(Op, On.get()) : reportMovedFrom("stream"))
    return Op.annotate(std::move(E));
  Queue &Target = On->getQueue();
  if (Error E = Target.synchronize())
    Target.fail(Op, std::move(E));
  return Target.getStatus();
}

bool Stream::isOK() const { return Impl && Impl->getQueue().isOK(); }

Error Stream::getStatus() const {
  return Impl ? Impl->getQueue().getStatus() : reportMovedFrom("stream");
}

Error Stream::takeError() {
  return Impl ? Impl->getQueue().takeError() : reportMovedFrom("stream");
}

Expected<Device> Stream::getDevice() const {
  if (!Impl)
    return reportMovedFrom("stream");
  return Access::construct<Device>(
      Ref<DeviceImpl>(&Impl->getQueue().getDevice()));
}

Error Stream::enablePeerAccess(const Device &Peer, SourceLocation Where) {
  return Operation{"enablePeerAccess", Where}.perform([&]() -> Error {
    if (!Impl)
      return reportMovedFrom("stream");
    DeviceImpl &Mine = Impl->getQueue().getDevice(),
               &Theirs = *Access::getImpl(Peer);
    if (&Mine == &Theirs)
      return Error::success();
    if (!Mine.isConnectedTo(Theirs))
      return unsupported("{0} cannot use the memory of {1}", Mine.describe(),
                         Theirs.describe());
    Expected<void *> Context =
        Mine.getBackend().lend(SE_OBJECT_CONTEXT, nullptr);
    if (Error E = Context ? Theirs.getBackend().allowPeerAccess(*Context)
                          : Context.takeError())
      return E;
    Mine.shareFaultsWith(Theirs);
    Impl->getQueue().setPeer(Theirs, true);
    return Error::success();
  });
}

void Stream::disablePeerAccess(const Device &Peer) {
  if (Impl && !isForkedChild())
    Impl->getQueue().setPeer(*Access::getImpl(Peer), false);
}

} // namespace streamexecutor
