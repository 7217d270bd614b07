//===- Queue.h - A stream of a device ---------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_QUEUE_QUEUE_H
#define STREAMEXECUTOR_LIB_CORE_QUEUE_QUEUE_H

#include "Core/Checker/Waits.h"
#include "Core/Memory/MemoryCache.h"
#include "Core/Queue/StreamImpl.h"

#include <map>
#include <optional>

namespace streamexecutor::detail {

class Queue final : public StreamImpl {
public:
  Queue(DeviceImpl &Device, Handle Stream, bool IsBorrowed);
  ~Queue() override;

  DeviceImpl &getDevice() const { return Progress->getDevice(); }
  PlatformDevice &getBackend() const { return Backend; }
  Timeline &getTimeline() const { return *Progress; }
  void *getHandle() const { return Progress->getStream(); }
  Collector &getCollector() const { return Garbage; }

  MemoryCache &getCache() {
    MemoryCache *Made = Cache.load(std::memory_order_acquire);
    return LLVM_LIKELY(Made) ? *Made : makeCache();
  }

  /// The one path by which a stream's work reaches its platform, besides the
  /// quick launch. It is in Submit.cpp.
  Error submit(const Command &C) override;

  Error allocate(size_t Bytes, MemoryRange &Range) override {
    return getCache().allocate(Bytes, Range);
  }

  /// Waits for all queued work, and frees what it kept alive.
  Error synchronize();
  /// Follows a wait of another kind that found all queued work done.
  void noteIdle();

  /// \name The first failure
  /// @{
  bool isOK() const { return !Detour.load(std::memory_order_relaxed); }
  void fail(const Operation &Op, Error E);
  Error getStatus() const;
  Error takeError();
  /// Follows a wait for all the work, and fails with the findings that are due.
  /// They go before the device's loss, and after any other failure.
  void failWithFindings(const Operation &Op, HostWait &Wait);
  /// @}

  void setPeer(DeviceImpl &Peer, bool IsEnabled);

  /// Fails unless \p Owner, the device of \p What, is this stream's or a peer.
  Error checkReaches(const DeviceImpl &Owner, const Twine &What) const;

  /// Fails unless work on this stream may use \p Range.
  Error checkMemory(const MemoryRange &Range, const Twine &What) const;

  /// Owns the stream that the calling thread's bodies are given, and is null at
  /// first. It lives as long as this, since a body may keep a reference to it.
  Owner<StreamImpl> &getBodyOwner();

  void finish() override;

private:
  MemoryCache &makeCache();
  Error stampAndRun(const Command &C);

  PlatformDevice &Backend;
  const Ref<Timeline> Progress;
  Collector &Garbage;
  const bool IsBorrowed;
  bool WaitsAtEnd = false;
  std::atomic<MemoryCache *> Cache{nullptr};

  mutable LeafMutex Mutex;
  /// The rest is guarded by Mutex.
  std::optional<ErrorDetails> Failure;
  std::vector<Ref<DeviceImpl>> Peers;
  std::map<std::thread::id, Owner<StreamImpl>> BodyStreams;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_QUEUE_QUEUE_H
