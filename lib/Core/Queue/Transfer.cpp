//===- Transfer.cpp - Copies that the host waits for ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Queue/Transfer.h"
#include "Core/Memory/Registration.h"
#include "Support/Structs.h"

namespace streamexecutor::detail {

TransferEngine::WayTy TransferEngine::chooseWay(DeviceImpl &Device,
                                                const Command &C) {
  for (const BufferUse &Use : C.Uses)
    if (Use.Base && !Device.isConnectedTo(Use.Base->getDevice()))
      return ThroughHost;
  return StagingPool::isWorthwhile(Device, C) ? Staged : Direct;
}

Error TransferEngine::copy(const CopyPlan &Plan, WayTy Way) {
  if (Way == ThroughHost)
    return copyThroughHost(Plan);
  Expected<bool> IsDone = Way == Staged ? Staging.tryCopy(Plan) : false;
  return !IsDone || *IsDone ? IsDone.takeError() : copyDirectly(Plan);
}

Error TransferEngine::copyDirectly(const CopyPlan &Plan) {
  Handle Stream;
  if (std::lock_guard Lock(Mutex); !IdleStreams.empty()) {
    Stream = std::move(IdleStreams.back());
    IdleStreams.pop_back();
  }
  if (!Stream.get())
    if (Error E = Device.createStream().moveInto(Stream))
      return E;

  // On a failure the stream is destroyed, which waits for what was queued.
  PlatformDevice &Backend = Device.getBackend();
  if (Error E = Plan.forEachPiece(Device, [&](const CopyPlan &Piece) {
        return Backend.copy(Stream.get(), Piece.getCopy());
      }))
    return E;
  if (Error E = Backend.synchronize(Stream.get()))
    return E;
  std::lock_guard Lock(Mutex);
  IdleStreams.push_back(std::move(Stream));
  return Error::success();
}

Error TransferEngine::copyThroughHost(const CopyPlan &Plan) {
  const size_t RowBytes = Plan.getCopy().Extent[0];
  llvm::SmallVector<char, 0> Chunk;
  Chunk.resize_for_overwrite(std::min(RowBytes, size_t(32) << 20));
  undoStalePins(reinterpret_cast<uintptr_t>(Chunk.data()), Chunk.size());

  auto RunOn = [](const BufferUse &Side, const CopyPlan &Leg) {
    DeviceImpl &Owner = Side.Base->getDevice();
    return Owner.get<TransferEngine>().copy(
        Leg, chooseWay(Owner, Leg.getCommand({"", {}})));
  };
  auto Move = [&](const CopyPlan &Piece) {
    const SE_Copy &Copy = Piece.getCopy();
    const SE_Memory Host = {Chunk.data(), 0, Copy.Extent[0]};
    if (Error E = RunOn(
            Piece.getSource(),
            {makeLinearCopy(SE_COPY_DEVICE_TO_HOST, Copy.Source, Host),
             Piece.getSource(), BufferUse::ofOrdinary(Host, BufferUse::Write)}))
      return E;
    return RunOn(
        Piece.getDestination(),
        {makeLinearCopy(SE_COPY_HOST_TO_DEVICE, Host, Copy.Destination),
         BufferUse::ofOrdinary(Host, BufferUse::Read), Piece.getDestination()});
  };

  Error Result = Error::success();
  forEachRow(Plan.getCopy(), [&](size_t Source, size_t Destination) {
    for (size_t Done = 0; Done < RowBytes && !Result; Done += Chunk.size())
      Result = Move(Plan.getPiece(Source + Done, Destination + Done,
                                  std::min(Chunk.size(), RowBytes - Done)));
  });
  return Result;
}

} // namespace streamexecutor::detail
