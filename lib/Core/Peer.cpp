//===- Peer.cpp - Work that spans two devices -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Buffer.h"
#include "Core/CopyPlan.h"
#include "Core/StreamImpl.h"
#include "Support/Errors.h"
#include "Support/Structs.h"
#include "streamexecutor/Device.h"

namespace streamexecutor {

using namespace detail;

/// Whether one device's streams can take the other's memory and events.
static bool areConnected(const DeviceImpl &A, const DeviceImpl &B) {
  return !A.getPlatformName().empty() &&
         A.getPlatformName() == B.getPlatformName() &&
         A.has(SE_CAPABILITY_PEER_COPIES) && B.has(SE_CAPABILITY_PEER_COPIES);
}

Error Stream::enablePeerAccess(const Device &Peer, SourceLocation Where) {
  return Operation{"enablePeerAccess", Where}.perform([&]() -> Error {
    if (!Impl)
      return reportMovedFrom("stream");
    DeviceImpl &Mine = Impl->getDevice(), &Theirs = *Access::getImpl(Peer);
    if (&Mine == &Theirs)
      return Error::success();
    if (!areConnected(Mine, Theirs))
      return unsupported("{0} cannot use the memory of {1}", Mine.describe(),
                         Theirs.describe());
    Expected<void *> Context =
        Mine.getBackend().lend(SE_OBJECT_CONTEXT, nullptr);
    if (Error E = Context ? Theirs.getBackend().allowPeerAccess(*Context)
                          : Context.takeError())
      return E;
    Impl->setPeer(Theirs, true);
    return Error::success();
  });
}

void Stream::disablePeerAccess(const Device &Peer) {
  if (Impl && !isForkedChild())
    Impl->setPeer(*Access::getImpl(Peer), false);
}

static Error copyThroughHost(const CopyPlan &Plan, DeviceImpl &From,
                             DeviceImpl &To) {
  const size_t RowBytes = Plan.getCopy().Extent[0];
  llvm::SmallVector<char, 0> Chunk;
  Chunk.resize_for_overwrite(std::min(RowBytes, size_t(32) << 20));
  auto Move = [&](const SE_Copy &Piece) {
    const SE_Memory Host = {Chunk.data(), 0, Piece.Extent[0]};
    if (Error E = From.getTransfers().copy(
            CopyPlan(SE_COPY_DEVICE_TO_HOST, Piece.Source, Host, From)))
      return E;
    return To.getTransfers().copy(
        CopyPlan(SE_COPY_HOST_TO_DEVICE, Host, Piece.Destination, To));
  };

  Error Result = Error::success();
  forEachRow(Plan.getCopy(), [&](size_t Source, size_t Destination) {
    for (size_t Done = 0; Done < RowBytes && !Result; Done += Chunk.size())
      Result = Move(Plan.getPiece(Source + Done, Destination + Done,
                                  std::min(Chunk.size(), RowBytes - Done)));
  });
  return Result;
}

Stream &Stream::copyPeer(const CopyRequest &Request, SourceLocation Where) {
  const Operation Op{"thenCopyPeer", Where};
  return enqueue(*this, Op, [&](StreamImpl &S) -> Error {
    if (Error E = checkNotInBody("call thenCopyPeer"))
      return E;
    Expected<CopyPlan> Plan = CopyPlan::create(
        Request, [](const MemoryRange &Range, const Twine &Role) {
          return checkRange(Range, nullptr, Role);
        });
    if (!Plan)
      return Plan.takeError();
    Buffer &Source = *Request.Source.Range->Base,
           &Destination = *Request.Destination.Range->Base;
    const bool IsPush = &Source.getDevice() == &S.getDevice();
    if (Error E = IsPush ? Error::success()
                         : S.getDevice().checkOwns(
                               Destination.getDevice(),
                               "like the source, the destination"))
      return E;
    if (Plan->isEmpty())
      return Error::success();

    Buffer &Near = IsPush ? Source : Destination,
           &Far = IsPush ? Destination : Source;
    if (&Far.getDevice() == &S.getDevice() ||
        areConnected(S.getDevice(), Far.getDevice())) {
      for (const auto &[Line, Last] : Far.getAccesses())
        if (Error E = S.orderAfter(*Line, Last))
          return E;
      return S.submit(Op, *Plan);
    }

    if (Error E = Far.waitUntilIdle())
      return E;
    const SE_Command Whole = makeCommand(Plan->getCopy());
    return S.track(Op, &Whole, &Near, [&] {
      if (Error E = S.getTimeline().waitFor(S.getTimeline().now()))
        return E;
      return copyThroughHost(*Plan, Source.getDevice(),
                             Destination.getDevice());
    });
  });
}

} // namespace streamexecutor
