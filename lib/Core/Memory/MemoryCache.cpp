//===- MemoryCache.cpp - A stream's cache of device memory ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Memory/MemoryCache.h"
#include "Support/Errors.h"
#include "llvm/Support/MathExtras.h"

namespace streamexecutor::detail {

class MemoryCache::CachedBuffer final : public Buffer {
public:
  explicit CachedBuffer(MemoryCache &Cache)
      : Buffer(&Cache.Home->getDevice(), Cache.CanSplit), Cache(Cache) {
    setStamp(*Cache.Home, 0);
  }

  /// Starts a new life, on memory that work up to \p EarlierUse may still use.
  void revive(Ticket EarlierUse) {
    Inherited.store(EarlierUse, std::memory_order_relaxed);
    resetFirstStamp(EarlierUse);
    setOneReference();
  }

  /// The constructor gave the root stamp to the home stream, which keeps it
  /// until it ends.
  Ticket getHomeStamp() const { return getFirstStamp(*Cache.Home); }

  Footprint getFootprint() const override {
    return {&getDevice(), SE_OBJECT_DEVICE_MEMORY, Block->Bytes,
            Block->Owner->Bytes};
  }

  bool tryRenew(const Timeline &On) override {
    // Only the home stream's work can be inherited.
    if (!getPendingStamps(&On == Cache.Home.get() ? &On : nullptr).empty())
      return false;
    Inherited.store(getHomeStamp(), std::memory_order_relaxed);
    forgetOtherStamps();
    return true;
  }

  void setAllocatedBytes(size_t New) override {
    if (New == Bytes)
      return;
    unlist();
    Bytes = New;
  }

  Error inherit(Timeline &On) override {
    if (&On != Cache.Home.get())
      return Buffer::inherit(On);
    Inherited.store(On.now(), std::memory_order_relaxed);
    return Error::success();
  }

  SE_Memory getAllocated() const override {
    return getPart(static_cast<Segment *>(Block->Owner)->Memory.View, isFlat(),
                   Block->Offset, Bytes);
  }

  void dispose() override {
    letGo();
    if (LLVM_LIKELY(isStampedOnlyOn(*Cache.Home)))
      return Cache.free(*this, /*IsReusable=*/true);
    if (const StampList Pending = getPendingStamps(Cache.Home.get());
        !Pending.empty())
      return Collector::retire(*this, Pending);
    destroy();
  }

  void destroy() override {
    Cache.free(*this, /*IsReusable=*/false);
    delete this;
  }

private:
  friend MemoryCache;

  Error prepareFirstUse(Timeline &On) override {
    return On.orderAfter(*Cache.Home,
                         Inherited.load(std::memory_order_relaxed));
  }

  MemoryCache &Cache;
  BlockHeap::Block *Block = nullptr;
  /// The size that was asked for.
  size_t Bytes = 0;
  std::atomic<Ticket> Inherited{0};
  CachedBuffer *NextSpare = nullptr;
};

/// Less waste than this is not worth a call to the platform.
constexpr size_t NegligibleBytes = 4 << 20;

/// The largest power of two that is at most \p Bytes, and at least a unit.
static size_t roundDownToPower(size_t Bytes) {
  return size_t(1) << llvm::Log2_64(std::max(Bytes, BlockHeap::Unit));
}

MemoryCache::MemoryCache(Ref<Timeline> Stream)
    : Home(std::move(Stream)),
      CanSplit(Home->getDevice().has(SE_CAPABILITY_FLAT_ADDRESSES)),
      MaxSplitBytes(
          std::max(Home->getDevice().getProperties().TotalMemoryBytes / 8,
                   BlockHeap::Unit)),
      MaxSmallSegmentBytes(
          roundDownToPower(std::min<size_t>(MaxSplitBytes / 2, 32 << 20))) {
  Home->getDevice().get<Collector>().addReserve(*this);
}

MemoryCache::~MemoryCache() {
  Home->getDevice().get<Collector>().removeReserve(*this);
  assert(!Statistics.bytes_held && Recent.empty() && "a segment would leak");
  while (SpareBuffers)
    delete std::exchange(SpareBuffers, SpareBuffers->NextSpare);
}

size_t MemoryCache::getSharedSegmentBytes() const {
  return std::min(std::max<size_t>(Statistics.peak_bytes_in_use / 128, 1 << 20),
                  MaxSmallSegmentBytes);
}

std::pair<BlockHeap::Block *, size_t>
MemoryCache::findBlock(size_t Bytes) const {
  BlockHeap::Block *Best = SmallSegments.find(Bytes);
  if (BlockHeap::Block *Other = Bytes >= MaxSmallSegmentBytes / 32
                                    ? LargeSegments.find(Bytes)
                                    : nullptr;
      Other && (!Best || Other->Bytes < Best->Bytes))
    Best = Other;
  if (!Best || !Best->isWholeSegment())
    return {Best, Bytes};

  const bool MaySplit = CanSplit && (Best->Bytes <= MaxSmallSegmentBytes ||
                                     SplitBytes + Best->Bytes <= MaxSplitBytes);
  const size_t Waste = Best->Bytes - Bytes;
  if (MaySplit && !IsFragmented)
    return {Best, Bytes};
  if (Waste <= Bytes / 5)
    return {Best, Best->Bytes};
  if (MaySplit && Waste <= std::max(getSharedSegmentBytes(), NegligibleBytes))
    return {Best, Bytes};
  return {nullptr, 0};
}

inline void MemoryCache::handOut(CachedBuffer &Made, size_t Bytes,
                                 MemoryRange &Range) {
  const BlockHeap::Block &Block = *Made.Block;
  ++LiveBuffers;
  ++Statistics.allocations;
  Statistics.bytes_in_use += Block.Bytes;
  Statistics.peak_bytes_in_use =
      std::max(Statistics.peak_bytes_in_use, Statistics.bytes_in_use);
  Range.View = getPart(static_cast<Segment *>(Block.Owner)->Memory.View,
                       CanSplit, Block.Offset, Bytes);
  Range.Base = Ref<Buffer>::adopt(&Made);
}

void MemoryCache::take(BlockHeap::Block &Block, size_t Taken, size_t Bytes,
                       MemoryRange &Range) {
  if (Block.isWholeSegment()) {
    auto &Owner = *static_cast<Segment *>(Block.Owner);
    IdleSegments.remove(Owner);
    Owner.SplitBytes = Taken < Owner.Bytes && Owner.Bytes > MaxSmallSegmentBytes
                           ? Owner.Bytes
                           : 0;
    SplitBytes += Owner.SplitBytes;
  }
  const Ticket EarlierUse = getHeap(*Block.Owner).take(Block, Taken);
  CachedBuffer *Made =
      LLVM_LIKELY(SpareBuffers)
          ? std::exchange(SpareBuffers, SpareBuffers->NextSpare)
          : new CachedBuffer(*this);
  Made->Block = &Block;
  Made->Bytes = Bytes;
  Made->revive(EarlierUse);
  handOut(*Made, Bytes, Range);
}

bool MemoryCache::tryTake(size_t Bytes, MemoryRange &Range) {
  flushRecent();
  const auto [Block, Taken] = findBlock(BlockHeap::roundUp(Bytes));
  if (Block)
    take(*Block, Taken, Bytes, Range);
  return Block;
}

Error MemoryCache::allocate(size_t Bytes, MemoryRange &Range) {
  assert(!Range.Base && "its buffer would be released under the lock");
  std::unique_lock Guard(Lock);
  for (CachedBuffer *&Slot : llvm::reverse(Recent)) {
    if (Slot->Bytes != Bytes)
      continue;
    CachedBuffer &Made = *std::exchange(Slot, Recent.back());
    Recent.pop_back();
    Made.revive(Made.getHomeStamp());
    handOut(Made, Bytes, Range);
    return Error::success();
  }
  return allocateFromHeap(Bytes, Range, Guard);
}

LLVM_ATTRIBUTE_NOINLINE Error MemoryCache::allocateFromHeap(
    size_t Bytes, MemoryRange &Range, std::unique_lock<LockTy> &Guard) {
  DeviceImpl &Device = Home->getDevice();
  // A device that checks kernels guards each allocation of its own.
  const bool IsCacheable =
      Bytes && !Device.checksKernels() &&
      Bytes <= std::min(Device.getProperties().TotalMemoryBytes,
                        BlockHeap::MaxBytes);
  if (LLVM_LIKELY(IsCacheable && tryTake(Bytes, Range)))
    return Error::success();

  // Collecting garbage runs deleters, which may close the stream. Counting a
  // buffer in advance keeps the cache alive.
  ++LiveBuffers;
  Guard.unlock();
  Error Result =
      IsCacheable ? allocateWithRetries(Device, SE_OBJECT_DEVICE_MEMORY, Bytes,
                                        [&] { return grow(Bytes, Range); })
                  : allocateRange(Device, SE_OBJECT_DEVICE_MEMORY, Bytes)
                        .moveInto(Range);
  Guard.lock();
  --LiveBuffers;
  enforceLimit(Guard);
  return Result;
}

Error MemoryCache::grow(size_t Bytes, MemoryRange &Range) {
  const size_t Rounded = BlockHeap::roundUp(Bytes),
               Least = llvm::alignTo(Bytes, BlockHeap::Unit);
  Leftovers Unused;
  std::unique_lock Guard(Lock);
  // Garbage has been collected since the heap was last tried.
  if (tryTake(Bytes, Range))
    return Error::success();

  // Small blocks share segments. Unused segments, none of which suits, make way
  // for the new one if the cache would hold much more than it ever needed.
  const size_t Peak =
      std::max(Statistics.peak_bytes_in_use, Statistics.bytes_in_use + Rounded);
  size_t SegmentBytes = Rounded;
  if (CanSplit && Limit == SIZE_MAX)
    SegmentBytes =
        BlockHeap::roundUp(std::max(Rounded, getSharedSegmentBytes()));
  const size_t Budget = std::min(Peak + Peak / 7, Limit);
  trim(Budget - std::min(Budget, SegmentBytes), Unused);
  IsFragmented |=
      Statistics.bytes_held + SegmentBytes > Budget + NegligibleBytes &&
      Limit == SIZE_MAX;
  Guard.unlock();
  Unused.clear();

  auto Added = std::make_unique<Segment>();
  auto Allocate = [&](size_t Size) {
    return allocateOnce(Home->getDevice(), SE_OBJECT_DEVICE_MEMORY, Size)
        .moveInto(Added->Memory);
  };
  Error E = Allocate(SegmentBytes);
  if (SegmentBytes != Least && hasKind(E, ErrorKind::OutOfMemory)) {
    consumeError(std::move(E));
    E = Allocate(Least);
  }
  if (E)
    return E;

  Segment &Made = *Added.release();
  Made.Bytes = Made.Memory.View.Bytes;
  Guard.lock();
  ++Statistics.platform_allocations;
  Statistics.bytes_held += Made.Bytes;
  Statistics.peak_bytes_held =
      std::max(Statistics.peak_bytes_held, Statistics.bytes_held);
  Made.First = &getHeap(Made).addSegment(Made);
  IdleSegments.push_back(Made);
  take(*Made.First, std::min(Rounded, Made.Bytes), Bytes, Range);
  return Error::success();
}

void MemoryCache::returnToHeap(CachedBuffer &Freed, bool IsReusable) {
  auto &Owner = *static_cast<Segment *>(Freed.Block->Owner);
  if (getHeap(Owner)
          .give(*Freed.Block, Freed.getHomeStamp(), Home->getPassed())
          .isWholeSegment()) {
    IdleSegments.push_back(Owner);
    SplitBytes -= Owner.SplitBytes;
  }
  if (IsReusable)
    Freed.NextSpare = std::exchange(SpareBuffers, &Freed);
}

void MemoryCache::flushRecent() {
  for (CachedBuffer *Freed : Recent)
    returnToHeap(*Freed, /*IsReusable=*/true);
  Recent.clear();
}

void MemoryCache::free(CachedBuffer &Freed, bool IsReusable) {
  std::unique_lock Guard(Lock);
  assert(LiveBuffers && "the buffer is not this cache's");
  --LiveBuffers;
  Statistics.bytes_in_use -= Freed.Block->Bytes;
  const bool IsOverLimit = Statistics.bytes_held > Limit;
  if (LLVM_LIKELY(IsReusable && !IsOverLimit && Recent.size() < MaxRecent))
    return Recent.push_back(&Freed);
  returnToHeap(Freed, IsReusable);
  if (IsOverLimit)
    enforceLimit(Guard);
}

void MemoryCache::trim(size_t KeptBytes, Leftovers &Released) {
  flushRecent();
  while (Statistics.bytes_held > KeptBytes && !IdleSegments.empty()) {
    const std::unique_ptr<Segment> Idle(&IdleSegments.front());
    IdleSegments.pop_front();
    Statistics.bytes_held -= Idle->Bytes;
    Idle->Memory.Base->setStamp(*Home,
                                getHeap(*Idle).removeSegment(*Idle->First));
    Released.emplace_back(Idle->Memory.Base.get());
  }
}

void MemoryCache::trim(size_t KeptBytes) {
  Leftovers Released;
  std::lock_guard Guard(Lock);
  trim(KeptBytes, Released);
}

void MemoryCache::giveUp(Leftovers &Released) {
  std::lock_guard Guard(Lock);
  trim(0, Released);
}

void MemoryCache::enforceLimit(std::unique_lock<LockTy> &Guard) {
  Leftovers Released;
  trim(Limit, Released);
  const bool IsFinished = IsClosed && LiveBuffers == 0;
  Guard.unlock();
  if (IsFinished)
    delete this;
}

void MemoryCache::setLimit(size_t Bytes) {
  std::unique_lock Guard(Lock);
  Limit = Bytes;
  enforceLimit(Guard);
}

void MemoryCache::close() {
  std::unique_lock Guard(Lock);
  IsClosed = true;
  Limit = 0;
  enforceLimit(Guard);
}

se_memory_cache_statistics MemoryCache::getStatistics() const {
  std::lock_guard Guard(Lock);
  return Statistics;
}

} // namespace streamexecutor::detail
