//===- MemoryCache.h - A stream's cache of device memory --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A block that only its own stream has used is free again at once: whatever
/// uses it next on that stream comes later in any case. One that other streams
/// have used is free once they have passed it. A stream that meets a block for
/// the first time is ordered after the work on its earlier contents.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_MEMORYCACHE_H
#define STREAMEXECUTOR_LIB_CORE_MEMORYCACHE_H

#include "Core/BlockHeap.h"
#include "Core/Buffer.h"
#include "streamexecutor/Stream.h"

#include <list>
#include <thread>

namespace streamexecutor::detail {

/// Lives until its stream is closed and its last buffer is gone.
class MemoryCache {
public:
  explicit MemoryCache(Ref<Timeline> Home);
  MemoryCache(const MemoryCache &) = delete;
  MemoryCache &operator=(const MemoryCache &) = delete;

  /// Sets \p Range, which is empty, to a block of \p Bytes.
  Error allocate(size_t Bytes, MemoryRange &Range);

  /// Gives up unused segments until at most \p KeptBytes are held. They are
  /// freed when the result is dropped and the stream has passed their uses.
  std::vector<MemoryRange> trim(size_t KeptBytes);

  void setLimit(size_t Bytes);
  MemoryCacheStatistics getStatistics() const;
  void close();

private:
  class CachedBuffer;

  /// It is held for tens of nanoseconds, and a mutex would double that.
  class SpinLock {
  public:
    void lock() {
      while (LLVM_UNLIKELY(IsHeld.exchange(true, std::memory_order_acquire)))
        std::this_thread::yield();
    }
    void unlock() { IsHeld.store(false, std::memory_order_release); }

  private:
    std::atomic<bool> IsHeld{false};
  };

  struct Segment {
    MemoryRange Memory;
    BlockHeap::Block *First;
  };

  ~MemoryCache();

  size_t getSharedSegmentBytes() const;

  /// A free block that suits a rounded size, or null, and how much of it to
  /// take.
  std::pair<BlockHeap::Block *, size_t> findBlock(size_t Bytes) const;

  /// Returns a free block in a new segment, which is below the rounded size if
  /// memory is short. It lets go of \p Guard meanwhile.
  Expected<BlockHeap::Block *> grow(size_t Requested,
                                    std::unique_lock<SpinLock> &Guard);
  std::vector<MemoryRange> trimLocked(size_t KeptBytes);
  void free(CachedBuffer &Freed, bool IsReusable);
  /// Trims to the limit, lets go of \p Guard, and ends a closed cache that is
  /// empty.
  void settle(std::unique_lock<SpinLock> &Guard);

  const Ref<Timeline> Home;
  /// Without flat addresses a block is a whole segment, since OpenCL does not
  /// let two queues write parts of one buffer at once.
  const bool CanSplit;

  mutable SpinLock Lock;
  /// The rest is guarded by Lock.
  bool IsClosed = false;
  /// Set once blocks in use have kept the cache from staying within its budget.
  /// From then on a large segment serves one block, so that it is soon free to
  /// go. Until then all are split, which suits a program that works in phases.
  bool IsFragmented = false;
  size_t Limit = SIZE_MAX;
  size_t LiveBuffers = 0;
  /// The latest use, on the home stream, of any block that is free.
  Ticket LastUse = 0;
  CachedBuffer *SpareBuffers = nullptr;
  MemoryCacheStatistics Statistics;
  std::list<Segment> Segments;
  BlockHeap Heap;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_MEMORYCACHE_H
