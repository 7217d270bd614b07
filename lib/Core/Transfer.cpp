//===- Transfer.cpp - Copies that the host waits for ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Transfer.h"
#include "Core/CopyPlan.h"

namespace streamexecutor::detail {

Error TransferEngine::copy(const CopyPlan &Plan) {
  if (Expected<bool> IsStaged =
          wouldStage(Plan) ? Staging.tryCopy(Plan) : false;
      !IsStaged || *IsStaged)
    return IsStaged.takeError();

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
  if (Error E = Plan.forEachPiece(Device, [&](const SE_Copy &Piece) {
        return Backend.copy(Stream.get(), Piece);
      }))
    return E;
  if (Error E = Backend.synchronize(Stream.get()))
    return E;
  std::lock_guard Lock(Mutex);
  IdleStreams.push_back(std::move(Stream));
  return Error::success();
}

} // namespace streamexecutor::detail
