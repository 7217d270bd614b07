//===- Copy.cpp - Copies, on a stream or not ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Command/CopyPlan.h"
#include "Core/Queue/Routing.h"
#include "Core/Queue/Submit.h"
#include "streamexecutor/Device.h"

namespace streamexecutor {

using namespace detail;

static Error submitPieces(StreamImpl &S, const Operation &Op,
                          const CopyPlan &Plan) {
  return Plan.forEachPiece(
      S.getQueue().getDevice(),
      [&](const CopyPlan &Piece) { return S.submit(Piece.getCommand(Op)); });
}

Stream &Stream::copy(const CopyRequest &Request, SourceLocation Where) {
  static constexpr const char *Names[] = {"thenCopyH2D", "thenCopyD2H",
                                          "thenCopyD2D"};
  const Operation Op{Names[Request.Direction], Where};
  return enqueue(*this, Op, [&](StreamImpl &S) -> Error {
    Expected<CopyPlan> Plan = CopyPlan::check(
        Request, [&](const MemoryRange &Range, const char *Role) {
          return S.getQueue().checkMemory(Range, Role);
        });
    if (!Plan || Plan->isEmpty())
      return Plan.takeError();
    return submitPieces(S, Op, *Plan);
  });
}

Stream &Stream::copyPeer(const CopyRequest &Request, SourceLocation Where) {
  const Operation Op{"thenCopyPeer", Where};
  return enqueue(*this, Op, [&](StreamImpl &S) -> Error {
    if (Error E = checkNotInBody("call thenCopyPeer", S))
      return E;
    Expected<CopyPlan> Plan = CopyPlan::check(
        Request, [](const MemoryRange &Range, const char *Role) {
          return checkRange(Range, nullptr, Role);
        });
    if (!Plan)
      return Plan.takeError();
    Timeline &On = S.getQueue().getTimeline();
    DeviceImpl &Near = On.getDevice();
    Buffer &Source = *Plan->getSource().Base,
           &Destination = *Plan->getDestination().Base;
    const bool IsPush = &Source.getDevice() == &Near;
    if (Error E = IsPush ? Error::success()
                         : Near.checkOwns(Destination.getDevice(),
                                          "like the source, the destination"))
      return E;
    if (Plan->isEmpty())
      return Error::success();

    Buffer &Far = IsPush ? Destination : Source;
    for (const Stamp &Earlier : Far.getPendingWork())
      if (Error E = On.orderAfter(*Earlier.On, Earlier.Last))
        return E;
    if (Near.isConnectedTo(Far.getDevice())) {
      Near.shareFaultsWith(Far.getDevice());
      return submitPieces(S, Op, *Plan);
    }
    Error Lost = Far.getDevice().getFault();
    return Lost ? std::move(Lost) : S.submit(Plan->getCommand(Op));
  });
}

Error Device::copy(const CopyRequest &Request, SourceLocation Where) const {
  static constexpr const char *Names[] = {
      "synchronousCopyH2D", "synchronousCopyD2H", "synchronousCopyD2D"};
  const Operation Op{Names[Request.Direction], Where};
  return performWait(Op, [&]() -> Error {
    Expected<CopyPlan> Plan = CopyPlan::check(
        Request, [&](const MemoryRange &Range, const char *Role) {
          return checkRange(Range, Impl.get(), Role);
        });
    if (!Plan || Plan->isEmpty())
      return Plan.takeError();
    Error Result = submitAndWait(*Impl, Plan->getCommand(Op));
    Impl->get<Collector>().collect();
    return Result;
  });
}

} // namespace streamexecutor
