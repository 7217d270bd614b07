//===- MemoryCache.h - A stream's cache of device memory --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The cache takes *segments* from the platform, and carves *blocks* from them.
///
/// A block that only its own stream has used is free again at once: whatever
/// uses it next on that stream comes later in any case. One that other streams
/// have used is free once they have passed it. A stream that meets a block for
/// the first time is ordered after the work on its earlier contents.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_MEMORY_MEMORYCACHE_H
#define STREAMEXECUTOR_LIB_CORE_MEMORY_MEMORYCACHE_H

#include "Core/Memory/BlockHeap.h"
#include "Core/Memory/Buffer.h"

#include "llvm/ADT/simple_ilist.h"

namespace streamexecutor::detail {

/// Deletes itself once its stream is closed and its last buffer is gone.
class MemoryCache final : Reserve {
public:
  explicit MemoryCache(Ref<Timeline> Home);
  MemoryCache(const MemoryCache &) = delete;
  MemoryCache &operator=(const MemoryCache &) = delete;

  /// Sets \p Range, which is empty, to a block of \p Bytes.
  Error allocate(size_t Bytes, MemoryRange &Range);

  /// Gives up unused segments until at most \p KeptBytes are held. Each is
  /// freed once the stream has passed its uses.
  void trim(size_t KeptBytes);

  void setLimit(size_t Bytes);
  se_memory_cache_statistics getStatistics() const;
  void close();

private:
  class CachedBuffer;
  using LockTy = RankedLock<LockRank::MemoryCache, SpinLock>;

  struct Segment : BlockHeap::Segment, llvm::ilist_node<Segment> {
    MemoryRange Memory;
    BlockHeap::Block *First = nullptr;
    /// What it adds to the cache's SplitBytes while it is in use.
    size_t SplitBytes = 0;
  };

  ~MemoryCache();

  void giveUp(Leftovers &Released) override;
  Error allocateFromHeap(size_t Bytes, MemoryRange &Range,
                         std::unique_lock<LockTy> &Guard);
  /// Makes a block of a new segment, which is below the rounded size if memory
  /// is short. The caller does not hold Lock.
  Error grow(size_t Bytes, MemoryRange &Range);
  void free(CachedBuffer &Freed, bool IsReusable);

  /// \name With Lock held
  /// @{
  BlockHeap &getHeap(const BlockHeap::Segment &S) {
    return S.Bytes <= MaxSmallSegmentBytes ? SmallSegments : LargeSegments;
  }
  /// The size of a segment that small blocks share.
  size_t getSharedSegmentBytes() const;
  /// A free block that suits a rounded size, or null, and how much of it to
  /// take.
  std::pair<BlockHeap::Block *, size_t> findBlock(size_t Bytes) const;
  /// Sets \p Range if a free block suits \p Bytes.
  bool tryTake(size_t Bytes, MemoryRange &Range);
  void take(BlockHeap::Block &Block, size_t Taken, size_t Bytes,
            MemoryRange &Range);
  void handOut(CachedBuffer &Made, size_t Bytes, MemoryRange &Range);
  void returnToHeap(CachedBuffer &Freed, bool IsReusable);
  void flushRecent();
  void trim(size_t KeptBytes, Leftovers &Released);
  /// Trims to the limit, lets go of \p Guard, and deletes a closed cache that
  /// is empty.
  void enforceLimit(std::unique_lock<LockTy> &Guard);
  /// @}

  const Ref<Timeline> Home;
  /// Without flat addresses a block is a whole segment, since OpenCL does not
  /// let two queues write parts of one buffer at once.
  const bool CanSplit;
  /// One block in use keeps its whole segment from the platform. So the large
  /// segments that are split add up to at most this much.
  const size_t MaxSplitBytes;
  /// A segment above this is large, and serves no tiny block.
  const size_t MaxSmallSegmentBytes;

  mutable LockTy Lock;
  /// The rest is guarded by Lock.
  bool IsClosed = false;
  /// Set once blocks in use have kept the cache from staying within its budget.
  /// From then on a large segment serves one block, so that it is soon free to
  /// go. Until then they are split, which suits a program that works in phases.
  bool IsFragmented = false;
  size_t Limit = SIZE_MAX;
  size_t LiveBuffers = 0;
  size_t SplitBytes = 0;
  se_memory_cache_statistics Statistics = {};
  /// Buffers that were just dropped, and still have their blocks. A loop that
  /// allocates the same sizes again takes them with no splitting or merging.
  static constexpr size_t MaxRecent = 8;
  llvm::SmallVector<CachedBuffer *, MaxRecent> Recent;
  /// Buffers with no block.
  CachedBuffer *SpareBuffers = nullptr;
  /// The segments with no block in use, in the order in which they became so.
  /// The others are reached through their blocks.
  llvm::simple_ilist<Segment> IdleSegments;
  BlockHeap SmallSegments, LargeSegments;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_MEMORY_MEMORYCACHE_H
