//===- Staging.cpp - Fast copies of ordinary host memory ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Queue/Staging.h"
#include "Support/Errors.h"
#include "Support/Structs.h"
#include "Support/ThreadPool.h"

#include <cstring>
#include <optional>

namespace streamexecutor::detail {

// docs/performance.md has the measurements behind these.
constexpr size_t MinUploadBytes = 8 << 20;
constexpr size_t MinDownloadBytes = 4 << 20;
constexpr size_t MinChunkBytes = 256 << 10;
constexpr size_t MaxChunkBytes = 2 << 20;
constexpr size_t MaxLanes = 12;

namespace {

/// Hands out a copy's chunks to the lanes that work on it.
struct ChunkSource {
  const CopyPlan &Plan;
  const size_t ChunkBytes;
  std::atomic<size_t> Next{0};

  std::optional<SE_Copy> take() {
    const size_t Total = Plan.getCopy().Extent[0];
    const size_t Offset = Next.fetch_add(ChunkBytes, std::memory_order_relaxed);
    if (Offset >= Total)
      return std::nullopt;
    return Plan.getPiece(Offset, Offset, std::min(ChunkBytes, Total - Offset))
        .getCopy();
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

  Error run(ChunkSource &Source) {
    for (unsigned Step = 0;; ++Step) {
      Chunk &C = Chunks[Step % 2];
      if (Error E = finish(C))
        return E;
      const std::optional<SE_Copy> Piece = Source.take();
      if (!Piece)
        return finish(Chunks[(Step + 1) % 2]);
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

bool StagingPool::isWorthwhile(DeviceImpl &Device, const Command &C) {
  const SE_Copy &Copy = C.Copy;
  const bool IsUpload = Copy.Direction == SE_COPY_HOST_TO_DEVICE;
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
  auto Lanes = takeLanes(llvm::divideCeil(Bytes, 2 * MinChunkBytes));
  if (!Lanes)
    return Lanes.takeError();
  if (Lanes->empty())
    return false;

  // Each lane gets a few chunks, so that its two stages overlap.
  ChunkSource Source{
      Plan, std::clamp<size_t>(llvm::alignDown(Bytes / Lanes->size() / 4, 4096),
                               MinChunkBytes, MaxChunkBytes)};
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
