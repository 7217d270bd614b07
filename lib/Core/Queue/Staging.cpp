//===- Staging.cpp - Fast copies of ordinary host memory ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Queue/Staging.h"
#include "Support/Errors.h"
#include "Support/Structs.h"
#include "Support/ThreadPool.h"
#include "Support/UncachedCopy.h"

#include <cstring>
#include <optional>

namespace streamexecutor::detail {

// docs/performance.md has the measurements behind these.
constexpr size_t MinUploadBytes = 8 << 20;
constexpr size_t MinDownloadBytes = 4 << 20;
constexpr size_t MinChunkBytes = 256 << 10;
constexpr size_t MaxChunkBytes = 2 << 20;
constexpr size_t MaxLanes = 16;
constexpr size_t ChunksPerLane = 3;
/// Uploads were measured to be faster with fewer.
constexpr size_t UploadChunksPerLane = 2;
/// The results of a smaller download may still be in a cache when they are
/// read.
constexpr size_t MinUncachedBytes = 32 << 20;

static bool isUpload(const SE_Copy &Copy) {
  return Copy.Direction == SE_COPY_HOST_TO_DEVICE;
}

static size_t fitChunk(size_t Wanted, size_t Limit) {
  return std::clamp<size_t>(llvm::alignDown(Wanted, 4096), MinChunkBytes,
                            Limit);
}

namespace {

/// Hands out a copy's chunks to the lanes that work on it.
struct ChunkSource {
  const CopyPlan &Plan;
  const size_t ChunkBytes;
  std::atomic<size_t> Next{0};

  std::optional<SE_Copy> take() {
    const size_t Total = Plan.getCopy().Extent[0];
    size_t Offset = Next.load(std::memory_order_relaxed), Bytes = 0;
    do {
      if (Offset == Total)
        return std::nullopt;
      // The bus is idle while an upload's first chunk is filled, and while a
      // download's last is emptied. So chunks are small at that end.
      const size_t FromIdleEnd =
          isUpload(Plan.getCopy()) ? Offset : Total - Offset;
      Bytes = std::min(Total - Offset, fitChunk(FromIdleEnd / 4, ChunkBytes));
    } while (!Next.compare_exchange_weak(Offset, Offset + Bytes,
                                         std::memory_order_relaxed));
    return Plan.getPiece(Offset, Offset, Bytes).getCopy();
  }
};

} // namespace

class StagingPool::Lane {
public:
  explicit Lane(PlatformDevice &Backend) : Backend(Backend) {}

  Error open(DeviceImpl &Device) {
    if (Error E = Handle::adopt(Backend, SE_OBJECT_HOST_MEMORY,
                                Backend.allocate(SE_OBJECT_HOST_MEMORY,
                                                 ChunksPerLane * MaxChunkBytes))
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

  Error run(ChunkSource &Source) {
    const SE_Copy &Whole = Source.Plan.getCopy();
    const bool IsUncached = Whole.Extent[0] >= MinUncachedBytes;
    const size_t Used = isUpload(Whole) ? UploadChunksPerLane : ChunksPerLane;
    // Once the source is empty, one more turn round the chunks finishes them.
    for (size_t Step = 0, Empty = 0; Empty < Used; ++Step) {
      Chunk &C = Chunks[Step % Used];
      if (Error E = finish(C, IsUncached))
        return E;
      if (const std::optional<SE_Copy> Piece = Source.take(); !Piece)
        ++Empty;
      else if (Error E = start(C, *Piece))
        return E;
    }
    return Error::success();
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
    if (isUpload(Piece))
      Piece.Source.Handle =
          std::memcpy(C.Address, Piece.Source.Handle, Piece.Extent[0]);
    else
      Piece.Destination.Handle = C.Address;
    if (Error E = Backend.copy(Stream.get(), Piece))
      return E;
    return Backend.record(Stream.get(), C.Done.get());
  }

  Error finish(Chunk &C, bool IsUncached) {
    const std::optional<SE_Copy> Piece = std::exchange(C.Piece, std::nullopt);
    if (!Piece)
      return Error::success();
    if (Error E = Backend.queryEvent(C.Done.get(), /*Block=*/true).takeError())
      return E;
    if (isUpload(*Piece))
      return Error::success();
    auto *To = static_cast<char *>(Piece->Destination.Handle);
    if (IsUncached)
      copyUncached(To, C.Address, Piece->Extent[0]);
    else
      std::memcpy(To, C.Address, Piece->Extent[0]);
    return Error::success();
  }

  PlatformDevice &Backend;
  Handle Pinned;
  Chunk Chunks[ChunksPerLane];
  Handle Stream;
};

StagingPool::StagingPool(DeviceImpl &Device) : Device(Device) {}
StagingPool::~StagingPool() = default;

static size_t getLaneLimit() {
  return std::min<size_t>(ThreadPool::getCPUCount(), MaxLanes);
}

bool StagingPool::isWorthwhile(DeviceImpl &Device, const Command &C) {
  const SE_Copy &Copy = C.Copy;
  const bool IsUpload = isUpload(Copy);
  if (Copy.Extent[0] < (IsUpload ? MinUploadBytes : MinDownloadBytes) ||
      isStrided(Copy) || Copy.Direction == SE_COPY_DEVICE_TO_DEVICE ||
      !Device.has(SE_CAPABILITY_STAGED_COPIES) || getLaneLimit() < 2)
    return false;
  const BufferUse &Host = IsUpload ? C.Uses.front() : C.Uses.back();
  return !Host.Base &&
         !Device.getBackend().isPinned(reinterpret_cast<void *>(Host.Offset));
}

Expected<StagingPool::LaneList> StagingPool::takeLanes(size_t Wanted) {
  LaneList Taken;
  std::unique_lock Lock(Mutex);
  for (; Taken.size() < Wanted && !Idle.empty(); Idle.pop_back())
    Taken.push_back(std::move(Idle.back()));

  while (Taken.size() < Wanted && LaneCount < getLaneLimit()) {
    ++LaneCount;
    Lock.unlock();
    Taken.push_back(std::make_unique<Lane>(Device.getBackend()));
    Error E = Taken.back()->open(Device);
    if (E)
      Taken.pop_back();
    Lock.lock();
    if (!E)
      continue;
    --LaneCount;
    Lock.unlock();
    if (hasKind(E, ErrorKind::OutOfMemory)) {
      consumeError(std::move(E));
      break;
    }
    returnLanes(Taken);
    return E;
  }
  return Taken;
}

void StagingPool::returnLanes(LaneList &Lanes) {
  std::lock_guard Lock(Mutex);
  std::move(Lanes.begin(), Lanes.end(), std::back_inserter(Idle));
}

Expected<bool> StagingPool::tryCopy(const CopyPlan &Plan) {
  const size_t Bytes = Plan.getCopy().Extent[0];
  auto Lanes =
      takeLanes(llvm::divideCeil(Bytes, ChunksPerLane * MinChunkBytes));
  if (!Lanes)
    return Lanes.takeError();
  if (Lanes->empty())
    return false;

  // Each lane gets a few chunks, so that its two stages overlap.
  ChunkSource Source{Plan, fitChunk(Bytes / Lanes->size() / 4, MaxChunkBytes)};
  std::optional<ErrorDetails> Failure;
  ThreadPool::get().forEachRange(Lanes->size(), [&](uint64_t Begin, uint64_t) {
    if (Error E = (*Lanes)[Begin]->run(Source)) {
      (*Lanes)[Begin]->drain();
      std::lock_guard Lock(Mutex);
      Failure = consumeAndGetDetails(std::move(E));
    }
  });

  if (Failure) {
    std::lock_guard Lock(Mutex);
    LaneCount -= Lanes->size();
    return make_error(std::move(*Failure));
  }
  returnLanes(*Lanes);
  return true;
}

} // namespace streamexecutor::detail
