//===- Copy.cpp - Copies and fills ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/CopyPlan.h"
#include "Core/GraphImpl.h"
#include "Core/Tracer.h"
#include "Support/Errors.h"
#include "streamexecutor/Device.h"

namespace streamexecutor {

using namespace detail;

/// Waits for the stream, and copies through the staging chunks.
static Error submitStaged(StreamImpl &S, const Operation &Op,
                          const CopyPlan &Plan) {
  const SE_Command Whole = makeCommand(Plan.getCopy());
  return S.track(Op, &Whole, Plan.getResources(), [&] {
    Error E = S.getTimeline().waitFor(S.getTimeline().now());
    if (!hasKind(E, ErrorKind::Unsupported))
      return E ? std::move(E) : S.getDevice().getTransfers().copy(Plan);
    // The stream is being captured.
    consumeError(std::move(E));
    return S.getBackend().copy(S.getHandle(), Plan.getCopy());
  });
}

/// Ordinary memory may lie where a dropped registration still has pages pinned.
static void releaseStalePins(DeviceImpl &Device, const CopyRequest &Request) {
  if (!Request.Source.Range || !Request.Destination.Range)
    Device.collect();
}

Stream &Stream::copy(const CopyRequest &Request, SourceLocation Where) {
  static constexpr const char *Names[] = {"thenCopyH2D", "thenCopyD2H",
                                          "thenCopyD2D"};
  const Operation Op{Names[Request.Direction], Where};
  return enqueue(*this, Op, [&](StreamImpl &S) -> Error {
    Expected<CopyPlan> Plan = CopyPlan::create(
        Request, [&](const MemoryRange &Range, const Twine &Role) {
          return S.checkMemory(Range, Role);
        });
    if (!Plan || Plan->isEmpty())
      return Plan.takeError();
    releaseStalePins(S.getDevice(), Request);
    if (S.getDevice().getTransfers().wouldStage(*Plan) && !Recording::find(&S))
      return submitStaged(S, Op, *Plan);
    return S.submit(Op, *Plan);
  });
}

Error Device::copy(const CopyRequest &Request, SourceLocation Where) const {
  static constexpr const char *Names[] = {
      "synchronousCopyH2D", "synchronousCopyD2H", "synchronousCopyD2D"};
  const Operation Op{Names[Request.Direction], Where};
  return Op.performWait([&]() -> Error {
    Expected<CopyPlan> Plan = CopyPlan::create(
        Request, [&](const MemoryRange &Range, const Twine &Role) {
          return checkRange(Range, Impl.get(), Role);
        });
    if (!Plan || Plan->isEmpty())
      return Plan.takeError();
    for (Resource *Side : Plan->getResources())
      if (Error E = Side->waitUntilIdle())
        return E;
    releaseStalePins(*Impl, Request);
    auto Run = [&] { return Impl->getTransfers().copy(*Plan); };
    return isTracing() ? traceOnHost(*Impl, Op, Plan->getCopy(), Run) : Run();
  });
}

static Error submitFill(StreamImpl &S, const Operation &Op,
                        const MemoryRange &Range, llvm::StringRef Pattern) {
  Buffer *Base = Range.Base.get();
  auto GetPart = [&](size_t Offset, size_t Bytes) {
    return getPart(Range.View, Base->isFlat(), Offset, Bytes);
  };

  // The widest unit that the device can store at every element's address.
  const uintptr_t Start = Base->isFlat()
                              ? reinterpret_cast<uintptr_t>(Range.View.Handle)
                              : Range.View.Offset;
  const size_t Unit =
      llvm::MinAlign(Start | Pattern.size(),
                     S.getDevice().getProperties().MaxFillPatternBytes);
  auto Fill = [&](size_t Offset, size_t Bytes) {
    const SE_Fill Command = {sizeof(SE_Fill), GetPart(Offset, Bytes),
                             Pattern.data() + Offset, Unit};
    return S.submit(Op, makeCommand(Command), Base);
  };
  if (Pattern.drop_front(Unit) == Pattern.drop_back(Unit))
    return Fill(0, Range.View.Bytes);

  // Write one element unit by unit, and then keep doubling what is written.
  for (size_t Offset = 0; Offset < Pattern.size(); Offset += Unit)
    if (Error E = Fill(Offset, Unit))
      return E;
  for (size_t Done = Pattern.size(); Done < Range.View.Bytes; Done *= 2) {
    const size_t Bytes = std::min(Done, Range.View.Bytes - Done);
    const SE_Copy Command = makeLinearCopy(
        SE_COPY_DEVICE_TO_DEVICE, GetPart(0, Bytes), GetPart(Done, Bytes));
    if (Error E = S.submit(Op, makeCommand(Command), Base))
      return E;
  }
  return Error::success();
}

Stream &Stream::fill(const MemoryRange &Dst, const void *Pattern,
                     size_t PatternBytes, SourceLocation Where) {
  const Operation Op{"thenFill", Where};
  return enqueue(*this, Op, [&](StreamImpl &S) -> Error {
    if (Error E = S.checkMemory(Dst, "the destination"))
      return E;
    if (Dst.View.Bytes == 0)
      return Error::success();
    return submitFill(S, Op, Dst,
                      {static_cast<const char *>(Pattern), PatternBytes});
  });
}

} // namespace streamexecutor
