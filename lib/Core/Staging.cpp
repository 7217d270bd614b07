//===- Staging.cpp - Fast copies of ordinary host memory ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Staging.h"
#include "Core/CopyPlan.h"
#include "Core/DeviceImpl.h"
#include "Support/Errors.h"
#include "Support/Structs.h"
#include "Support/ThreadPool.h"

#include <cstring>

namespace streamexecutor::detail {

// docs/performance.md has the measurements behind these.
constexpr size_t MinUploadBytes = 8 << 20;
constexpr size_t MinDownloadBytes = 4 << 20;
constexpr size_t MinChunkBytes = 256 << 10;
constexpr size_t MaxChunkBytes = 2 << 20;
constexpr size_t MaxLanes = 12;

namespace {

/// Hands out a copy's chunks to the lanes that work on it.
struct ChunkQueue {
  const CopyPlan &Plan;
  const size_t ChunkBytes;
  std::atomic<size_t> Next{0};

  std::optional<SE_Copy> take() {
    const size_t Total = Plan.getCopy().Extent[0];
    const size_t Offset = Next.fetch_add(ChunkBytes, std::memory_order_relaxed);
    if (Offset >= Total)
      return std::nullopt;
    return Plan.getPiece(Offset, Offset, std::min(ChunkBytes, Total - Offset));
  }
};

} // namespace

class StagingPool::Lane {
public:
  explicit Lane(PlatformDevice &Backend) : Backend(Backend) {}

  Error open(DeviceImpl &Device) {
    if (Error E = Handle::adopt(Backend, SE_OBJECT_HOST_MEMORY,
                                Backend.allocate(SE_OBJECT_HOST_MEMORY,
                                                 2 * MaxChunkBytes))
                      .moveInto(Pinned))
      return E;
    for (Chunk &C : Chunks) {
      C.Address =
          static_cast<char *>(Pinned.get()) + (&C - Chunks) * MaxChunkBytes;
      if (Error E = Device.createEvent(0).moveInto(C.Done))
        return E;
    }
    return Device.createStream().moveInto(Stream);
  }

  Error run(ChunkQueue &Queue) {
    for (unsigned Turn = 0;; ++Turn) {
      Chunk &C = Chunks[Turn % 2];
      if (Error E = finish(C))
        return E;
      const std::optional<SE_Copy> Piece = Queue.take();
      if (!Piece)
        return finish(Chunks[(Turn + 1) % 2]);
      if (Error E = start(C, *Piece))
        return E;
    }
  }

  /// After a failure, waits for what may still use the chunks.
  void drain() { consumeError(Backend.synchronize(Stream.get())); }

private:
  struct Chunk {
    char *Address = nullptr;
    Handle Done;
    /// The part of the user's copy that is under way.
    std::optional<SE_Copy> Piece;
  };

  Error start(Chunk &C, SE_Copy Piece) {
    C.Piece = Piece;
    if (Piece.Direction == SE_COPY_HOST_TO_DEVICE)
      Piece.Source.Handle =
          std::memcpy(C.Address, Piece.Source.Handle, Piece.Extent[0]);
    else
      Piece.Destination.Handle = C.Address;
    if (Error E = Backend.copy(Stream.get(), Piece))
      return E;
    return Backend.record(Stream.get(), C.Done.get());
  }

  Error finish(Chunk &C) {
    const std::optional<SE_Copy> Piece = std::exchange(C.Piece, std::nullopt);
    if (!Piece)
      return Error::success();
    if (Error E = Backend.queryEvent(C.Done.get(), /*Block=*/true).takeError())
      return E;
    if (Piece->Direction == SE_COPY_DEVICE_TO_HOST)
      std::memcpy(Piece->Destination.Handle, C.Address, Piece->Extent[0]);
    return Error::success();
  }

  PlatformDevice &Backend;
  Handle Pinned;
  Chunk Chunks[2];
  Handle Stream;
};

StagingPool::StagingPool(DeviceImpl &Device) : Device(Device) {}
StagingPool::~StagingPool() = default;

static size_t getLaneLimit() {
  return std::min<size_t>(ThreadPool::getCPUCount(), MaxLanes);
}

bool StagingPool::isWorthwhile(const CopyPlan &Plan) const {
  const SE_Copy &Copy = Plan.getCopy();
  const bool IsUpload = Copy.Direction == SE_COPY_HOST_TO_DEVICE;
  if (Copy.Extent[0] < (IsUpload ? MinUploadBytes : MinDownloadBytes) ||
      isStrided(Copy) || Copy.Direction == SE_COPY_DEVICE_TO_DEVICE ||
      !Device.has(SE_CAPABILITY_STAGED_COPIES) || getLaneLimit() < 2)
    return false;
  // Registered memory is the plan's second resource.
  const SE_Memory &Host = IsUpload ? Copy.Source : Copy.Destination;
  return Plan.getResources().size() < 2 &&
         !Device.getBackend().isPinned(Host.Handle);
}

Expected<std::vector<std::unique_ptr<StagingPool::Lane>>>
StagingPool::takeLanes(size_t Wanted) {
  std::lock_guard Lock(Mutex);
  for (; Idle.size() < Wanted && LaneCount < getLaneLimit(); ++LaneCount) {
    auto Added = std::make_unique<Lane>(Device.getBackend());
    if (Error E = Added->open(Device)) {
      if (!hasKind(E, ErrorKind::OutOfMemory))
        return E;
      consumeError(std::move(E));
      break;
    }
    Idle.push_back(std::move(Added));
  }
  std::vector<std::unique_ptr<Lane>> Taken;
  for (; Taken.size() < Wanted && !Idle.empty(); Idle.pop_back())
    Taken.push_back(std::move(Idle.back()));
  return Taken;
}

Expected<bool> StagingPool::tryCopy(const CopyPlan &Plan) {
  const size_t Bytes = Plan.getCopy().Extent[0];
  auto Lanes = takeLanes(llvm::divideCeil(Bytes, 2 * MinChunkBytes));
  if (!Lanes)
    return Lanes.takeError();
  if (Lanes->empty())
    return false;

  // Each lane gets a few chunks, so that its two stages overlap.
  ChunkQueue Queue{
      Plan, std::clamp<size_t>(llvm::alignDown(Bytes / Lanes->size() / 4, 4096),
                               MinChunkBytes, MaxChunkBytes)};
  std::optional<ErrorDetails> Failure;
  ThreadPool::get().forEachRange(Lanes->size(), [&](uint64_t Begin, uint64_t) {
    if (Error E = (*Lanes)[Begin]->run(Queue)) {
      (*Lanes)[Begin]->drain();
      std::lock_guard Lock(Mutex);
      Failure = consumeAndGetDetails(std::move(E));
    }
  });

  std::lock_guard Lock(Mutex);
  if (Failure) {
    LaneCount -= Lanes->size();
    return make_error(std::move(*Failure));
  }
  std::move(Lanes->begin(), Lanes->end(), std::back_inserter(Idle));
  return true;
}

} // namespace streamexecutor::detail
