//===- MemoryCache.cpp - A stream's cache of device memory ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/MemoryCache.h"
#include "Core/StreamImpl.h"
#include "Support/Errors.h"

namespace streamexecutor::detail {

class MemoryCache::CachedBuffer final : public Buffer {
public:
  explicit CachedBuffer(MemoryCache &Cache)
      : Buffer(&Cache.Home->getDevice(), Cache.CanSplit), Cache(Cache) {
    use(*Cache.Home, 0);
  }

  void reset(BlockHeap::Block &NewBlock, Ticket EarlierUse) {
    Block = &NewBlock;
    Inherited = EarlierUse;
    setFirstUse(EarlierUse);
    setOneReference();
  }

  /// The home stream has the first entry until it ends.
  Ticket getHomeUse() const { return getLastUse(*Cache.Home); }

  Error prepareFirstUse(StreamImpl &S) override {
    return S.orderAfter(*Cache.Home, Inherited);
  }

  void dispose() override {
    if (LLVM_LIKELY(isUsedOnlyOn(*Cache.Home)))
      return Cache.free(*this, /*IsReusable=*/true);
    if (const auto Pending = findPendingUse(Cache.Home.get()))
      return Pending->first->retainUntil(Pending->second, this);
    Cache.free(*this, /*IsReusable=*/false);
    delete this;
  }

private:
  friend MemoryCache;

  MemoryCache &Cache;
  BlockHeap::Block *Block = nullptr;
  /// Covers the work on the block's earlier contents.
  Ticket Inherited = 0;
  CachedBuffer *NextSpare = nullptr;
};

/// Less waste than this is not worth a call to the platform.
constexpr size_t NegligibleBytes = 4 << 20;

MemoryCache::MemoryCache(Ref<Timeline> Line)
    : Home(std::move(Line)),
      CanSplit(Home->getDevice().has(SE_CAPABILITY_FLAT_ADDRESSES)) {
  Home->getDevice().addCache(*this);
}

MemoryCache::~MemoryCache() {
  Home->getDevice().removeCache(*this);
  while (SpareBuffers)
    delete std::exchange(SpareBuffers, SpareBuffers->NextSpare);
}

/// The size of a segment that small blocks share.
size_t MemoryCache::getSharedSegmentBytes() const {
  return std::max<size_t>(Statistics.PeakBytesInUse / 128, 1 << 20);
}

std::pair<BlockHeap::Block *, size_t>
MemoryCache::findBlock(size_t Bytes) const {
  BlockHeap::Block *Best = Heap.find(Bytes);
  if (!Best || (CanSplit && (!IsFragmented || !Best->isWholeSegment())))
    return {Best, Bytes};
  if (Best->Bytes - Bytes <= Bytes / 5)
    return {Best, Best->Bytes};
  const bool MayShare =
      CanSplit &&
      Best->Bytes - Bytes <= std::max(getSharedSegmentBytes(), NegligibleBytes);
  return {MayShare ? Best : nullptr, Bytes};
}

Error MemoryCache::allocate(size_t Bytes, MemoryRange &Range) {
  DeviceImpl &Device = Home->getDevice();
  if (LLVM_UNLIKELY(Bytes == 0 ||
                    Bytes > std::min(Device.getProperties().TotalMemoryBytes,
                                     BlockHeap::MaxBytes)))
    return allocateRange(Device, SE_OBJECT_DEVICE_MEMORY, Bytes)
        .moveInto(Range);

  const size_t Rounded = BlockHeap::roundUp(Bytes);
  std::unique_lock Guard(Lock);
  auto [Block, Taken] = findBlock(Rounded);
  if (LLVM_UNLIKELY(!Block)) {
    if (Error E = grow(Bytes, Guard).moveInto(Block))
      return E;
    Taken = std::min(Taken, Block->Bytes);
  }
  Heap.take(*Block, CanSplit ? Taken : Block->Bytes);

  CachedBuffer *Made =
      LLVM_LIKELY(SpareBuffers)
          ? std::exchange(SpareBuffers, SpareBuffers->NextSpare)
          : new CachedBuffer(*this);
  Made->reset(*Block, LastUse);
  ++LiveBuffers;
  ++Statistics.Allocations;
  Statistics.BytesInUse += Block->Bytes;
  Statistics.PeakBytesInUse =
      std::max(Statistics.PeakBytesInUse, Statistics.BytesInUse);
  Range.View = getPart(Block->Segment->View, CanSplit, Block->Offset, Bytes);
  Range.Base = Ref<Buffer>::adopt(Made);
  return Error::success();
}

Expected<BlockHeap::Block *>
MemoryCache::grow(size_t Requested, std::unique_lock<SpinLock> &Guard) {
  const size_t Bytes = BlockHeap::roundUp(Requested),
               Least = llvm::alignTo(Requested, BlockHeap::Unit);
  DeviceImpl &Device = Home->getDevice();
  // Other streams may since have passed blocks that they held up.
  Guard.unlock();
  Device.collect();
  Guard.lock();
  if (BlockHeap::Block *Block = findBlock(Bytes).first)
    return Block;

  // Small blocks share segments. Unused segments, which are all too small, make
  // way for the new one if the cache would hold much more than it ever needed.
  const size_t Peak =
      std::max(Statistics.PeakBytesInUse, Statistics.BytesInUse + Bytes);
  size_t SegmentBytes = Bytes;
  if (CanSplit && Limit == SIZE_MAX)
    SegmentBytes = BlockHeap::roundUp(std::max(Bytes, getSharedSegmentBytes()));
  const size_t Budget = std::min(Peak + Peak / 7, Limit);
  std::vector<MemoryRange> Unused =
      trimLocked(Budget - std::min(Budget, SegmentBytes));
  IsFragmented |=
      Statistics.BytesHeld + SegmentBytes > Budget + NegligibleBytes &&
      Limit == SIZE_MAX;
  Guard.unlock();
  Unused.clear();

  Expected<MemoryRange> Memory =
      allocateRange(Device, SE_OBJECT_DEVICE_MEMORY, SegmentBytes);
  if (!Memory && SegmentBytes != Least) {
    Error E = Memory.takeError();
    if (!hasKind(E, ErrorKind::OutOfMemory))
      return E;
    consumeError(std::move(E));
    Memory = allocateRange(Device, SE_OBJECT_DEVICE_MEMORY, Least);
  }
  if (!Memory)
    return Memory.takeError();

  Guard.lock();
  ++Statistics.PlatformAllocations;
  Statistics.BytesHeld += Memory->View.Bytes;
  Statistics.PeakBytesHeld =
      std::max(Statistics.PeakBytesHeld, Statistics.BytesHeld);
  Segment &Added = Segments.emplace_back(Segment{std::move(*Memory), nullptr});
  return Added.First = &Heap.addSegment(Added.Memory);
}

void MemoryCache::free(CachedBuffer &Freed, bool IsReusable) {
  std::unique_lock Guard(Lock);
  LastUse = std::max(LastUse, Freed.getHomeUse());
  --LiveBuffers;
  Statistics.BytesInUse -= Freed.Block->Bytes;
  const BlockHeap::Block &Merged = Heap.give(*Freed.Block);
  if (IsReusable)
    Freed.NextSpare = std::exchange(SpareBuffers, &Freed);
  if (LLVM_UNLIKELY(Statistics.BytesHeld > Limit && Merged.isWholeSegment()))
    settle(Guard);
}

std::vector<MemoryRange> MemoryCache::trimLocked(size_t KeptBytes) {
  std::vector<MemoryRange> Unused;
  for (auto S = Segments.begin();
       S != Segments.end() && Statistics.BytesHeld > KeptBytes;) {
    if (!S->First->IsFree || !S->First->isWholeSegment()) {
      ++S;
      continue;
    }
    Heap.removeSegment(*S->First);
    Statistics.BytesHeld -= S->Memory.View.Bytes;
    S->Memory.Base->use(*Home, LastUse);
    Unused.push_back(std::move(S->Memory));
    S = Segments.erase(S);
  }
  return Unused;
}

std::vector<MemoryRange> MemoryCache::trim(size_t KeptBytes) {
  std::lock_guard Guard(Lock);
  return trimLocked(KeptBytes);
}

void MemoryCache::settle(std::unique_lock<SpinLock> &Guard) {
  const std::vector<MemoryRange> Unused = trimLocked(Limit);
  const bool IsFinished = IsClosed && LiveBuffers == 0;
  Guard.unlock();
  if (IsFinished)
    delete this;
}

void MemoryCache::setLimit(size_t Bytes) {
  std::unique_lock Guard(Lock);
  Limit = Bytes;
  settle(Guard);
}

void MemoryCache::close() {
  std::unique_lock Guard(Lock);
  IsClosed = true;
  Limit = 0;
  settle(Guard);
}

MemoryCacheStatistics MemoryCache::getStatistics() const {
  std::lock_guard Guard(Lock);
  return Statistics;
}

} // namespace streamexecutor::detail
