//===- Copy.cpp - Copies, on a stream or not ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CAPI/Call.h"
#include "CAPI/Ranges.h"
#include "Core/Command/CopyPlan.h"
#include "Core/Queue/Callback.h"
#include "Core/Queue/Submit.h"
#include "Support/Structs.h"

using namespace streamexecutor;
using namespace streamexecutor::detail;

namespace {

/// Stands for a copy from the host to the host.
constexpr SE_CopyDirection OnHost = SE_COPY_FIND_DIRECTION;

/// One side of a copy, and where it lies.
struct Side {
  MemoryRange Range;
  bool IsOnHost;
};

} // namespace

static MemoryRange getRange(const se_copy_side &Given) {
  return Given.memory ? MemoryRange::of(*Given.memory)
                      : MemoryRange::at(Given.address, Given.bytes);
}

/// Finds out where a side lies, of which at least \p Bytes are copied.
static Expected<Side> locate(MemoryRange Range, size_t Bytes,
                             DeviceImpl &Device, const char *Role) {
  if (Error E = Range.isByAddress()
                    ? AddressMap::resolve(Range, Device, Role).moveInto(Range)
                    : Error::success())
    return E;
  Side Found = {std::move(Range), true};
  if (Found.Range.Base)
    Found.IsOnHost = Found.Range.Base->isOnHost();
  else if (Bytes && Device.has(SE_CAPABILITY_FLAT_ADDRESSES) &&
           !Device.has(SE_CAPABILITY_HOST_ADDRESSABLE)) {
    Expected<bool> IsOnDevice =
        Device.getBackend().isDeviceAddress(Found.Range.View.Handle, Bytes);
    if (!IsOnDevice)
      return addContext(Role, IsOnDevice.takeError());
    Found.IsOnHost = !*IsOnDevice;
  }
  return Found;
}

/// Takes a side that is said to lie on the host, or on the device.
static Expected<Side> accept(MemoryRange Range, bool IsOnHost,
                             DeviceImpl &Device, const char *Role) {
  if (IsOnHost && Range.isByAddress()) {
    // Another device's memory is only ordinary memory to this one.
    MemoryRange Ours = AddressMap::find(Range.View.Handle);
    if (!Ours.Base || &Ours.Base->getDevice() != &Device ||
        !Ours.Base->isFlat())
      return Side{std::move(Range), IsOnHost};
    Ours.View.Bytes = std::min(Ours.View.Bytes, Range.View.Bytes);
    return Side{std::move(Ours), IsOnHost};
  }
  if (Error E = Range.isByAddress()
                    ? resolveOnDevice(Range, Device, Role).moveInto(Range)
                    : Error::success())
    return E;
  if (Range.Base && !llvm::errorToBool(Range.Base->checkUsable()) &&
      Range.Base->isOnHost() != IsOnHost)
    return invalidArgument("{0} is {1} memory, against the copy's direction",
                           Role, IsOnHost ? "device" : "host");
  return Side{std::move(Range), IsOnHost};
}

/// Finds what the sides stand for. The direction is SE_COPY_DEVICE_TO_DEVICE
/// for a peer copy, and may be OnHost.
static Expected<CopyRequest> makeRequest(const se_copy &Copy,
                                         DeviceImpl &Device) {
  auto Find = [&](const se_copy_side &Given, SE_CopyDirection IfOnHost,
                  const char *Role) -> Expected<Side> {
    MemoryRange Range = getRange(Given);
    if (Range.isByAddress() && Copy.shape && !Copy.shape->width)
      return Side{std::move(Range), Copy.direction == IfOnHost};
    if (Range.isByAddress() && !Copy.shape &&
        Range.View.Bytes == SE_UNKNOWN_SIZE)
      return invalidArgument("a copy to or from a bare pointer needs a count");
    if (Copy.direction != SE_COPY_FIND_DIRECTION)
      return accept(std::move(Range), Copy.direction == IfOnHost, Device, Role);
    const size_t Bytes =
        Copy.shape
            ? llvm::SaturatingMultiply(Copy.shape->width, Copy.element_size)
            : Range.View.Bytes;
    return locate(std::move(Range), Bytes, Device, Role);
  };
  Expected<Side> From = Find(Copy.source, SE_COPY_HOST_TO_DEVICE, "the source");
  if (!From)
    return From.takeError();
  Expected<Side> To =
      Find(Copy.destination, SE_COPY_DEVICE_TO_HOST, "the destination");
  if (!To)
    return To.takeError();
  static constexpr SE_CopyDirection Directions[2][2] = {
      {SE_COPY_DEVICE_TO_DEVICE, SE_COPY_DEVICE_TO_HOST},
      {SE_COPY_HOST_TO_DEVICE, OnHost}};
  CopyRequest Request = {Directions[From->IsOnHost][To->IsOnHost],
                         std::move(From->Range), std::move(To->Range),
                         Copy.element_size, Copy.shape};
  if (Request.Direction == OnHost && Device.has(SE_CAPABILITY_HOST_ADDRESSABLE))
    Request.Direction = SE_COPY_DEVICE_TO_DEVICE;
  return Request;
}

static Error submitPieces(StreamImpl &S, const Operation &Op,
                          const CopyPlan &Plan) {
  return Plan.forEachPiece(
      S.getQueue().getDevice(),
      [&](const CopyPlan &Piece) { return S.submit(Piece.getCommand(Op)); });
}

/// No platform is asked for such a copy, so a callback makes it.
static Error submitOnHost(StreamImpl &S, const Operation &Op,
                          const CopyPlan &Plan) {
  auto Run = [](void *Context) {
    const auto &Copy = *static_cast<const SE_Copy *>(Context);
    forEachRow(Copy, [&](size_t From, size_t To) {
      std::memcpy(static_cast<char *>(Copy.Destination.Handle) + To,
                  static_cast<const char *>(Copy.Source.Handle) + From,
                  Copy.Extent[0]);
    });
  };
  llvm::SmallVector<Resource *, 2> Buffers;
  for (Buffer *Used : {Plan.getSource().Base, Plan.getDestination().Base})
    if (Used)
      Buffers.push_back(Used);
  return submitCallback(
      S, Op, Run,
      {new SE_Copy(Plan.getCopy()),
       [](void *Copy) { delete static_cast<SE_Copy *>(Copy); }},
      Buffers);
}

static Error submitPeerCopy(StreamImpl &S, const Operation &Op,
                            const CopyRequest &Request) {
  if (Request.Source.isByAddress() || Request.Destination.isByAddress())
    return invalidArgument("a copy between peers takes no foreign address");
  if (Error E = checkNotInBody("copy between peers", S))
    return E;
  Expected<CopyPlan> Plan =
      CopyPlan::check(Request, [](const MemoryRange &Range, const char *Role) {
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
  if (isChecking())
    noteFollows(On, Far);
  if (Near.isConnectedTo(Far.getDevice())) {
    Near.shareFaultsWith(Far.getDevice());
    return submitPieces(S, Op, *Plan);
  }
  Error Lost = Far.getDevice().getFault();
  return Lost ? std::move(Lost) : S.submit(Plan->getCommand(Op));
}

static se_error *queueCopy(Call &C, se_stream *Stream, const se_copy *Copy) {
  return C.enqueue(Stream, [&](StreamImpl &S) -> Error {
    Expected<CopyRequest> Request =
        makeRequest(*Copy, S.getQueue().getDevice());
    if (!Request)
      return Request.takeError();
    if (Copy->direction == SE_COPY_PEER)
      return submitPeerCopy(S, C.getOperation(), *Request);
    Expected<CopyPlan> Plan = CopyPlan::check(
        *Request, [&](const MemoryRange &Range, const char *Role) {
          return S.getQueue().checkMemory(Range, Role);
        });
    if (!Plan || Plan->isEmpty())
      return Plan.takeError();
    return (Request->Direction == OnHost ? submitOnHost : submitPieces)(
        S, C.getOperation(), *Plan);
  });
}

static Call &checkCopy(Call &C, const se_copy *Copy, bool IsOnStream) {
  if (!C.input(Copy, "the copy").isOK())
    return C;
  for (const se_memory *Memory :
       {Copy->source.memory, Copy->destination.memory})
    if (Memory)
      C.memory(Memory);
  const SE_CopyDirection Direction = Copy->direction;
  return C.require(Copy->element_size, "the element size is zero")
      .require(Direction <= SE_COPY_DEVICE_TO_DEVICE ||
                   (IsOnStream && (Direction == SE_COPY_PEER ||
                                   Direction == SE_COPY_FIND_DIRECTION)),
               "the direction is not one that this function takes");
}

se_error *se_stream_copy(se_stream *Stream, const se_copy *Copy,
                         const se_site *Site) {
  Call C(__func__, Site);
  return queueCopy(checkCopy(C, Copy, /*IsOnStream=*/true), Stream, Copy);
}

se_error *se_memcpy(se_stream *Stream, void *To, const void *From,
                    size_t Bytes) {
  const se_copy_shape Shape = {Bytes, 1, 1, 0, 0, 0, 0};
  const se_copy Copy = {sizeof(Copy),
                        SE_COPY_FIND_DIRECTION,
                        {nullptr, From, SE_UNKNOWN_SIZE},
                        {nullptr, To, SE_UNKNOWN_SIZE},
                        1,
                        &Shape};
  Call C(__func__);
  return queueCopy(C, Stream, &Copy);
}

se_error *se_device_copy(se_device *Device, const se_copy *Copy,
                         const se_site *Site) {
  Call C(__func__, Site);
  return checkCopy(C.handle(Device), Copy, /*IsOnStream=*/false)
      .wait([&]() -> Error {
        const Ref<DeviceImpl> Owner(&unwrap(Device));
        Expected<CopyRequest> Request = makeRequest(*Copy, *Owner);
        if (!Request)
          return Request.takeError();
        Expected<CopyPlan> Plan = CopyPlan::check(
            *Request, [&](const MemoryRange &Range, const char *Role) {
              return checkRange(Range, Owner.get(), Role);
            });
        if (!Plan || Plan->isEmpty())
          return Plan.takeError();
        Error Result =
            submitAndWait(*Owner, Plan->getCommand(C.getOperation()));
        Owner->get<Collector>().collect();
        return Result;
      });
}
