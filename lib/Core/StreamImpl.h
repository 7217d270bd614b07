//===- StreamImpl.h - The core's state for one stream ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_STREAMIMPL_H
#define STREAMEXECUTOR_LIB_CORE_STREAMIMPL_H

#include "Core/Buffer.h"
#include "Core/Caller.h"
#include "streamexecutor/Stream.h"

#include <optional>

namespace streamexecutor::detail {

inline SE_Command makeCommand(const SE_Launch &L) {
  return {sizeof(SE_Command), &L, nullptr, nullptr, nullptr};
}
inline SE_Command makeCommand(const SE_Copy &C) {
  return {sizeof(SE_Command), nullptr, &C, nullptr, nullptr};
}
inline SE_Command makeCommand(const SE_Fill &F) {
  return {sizeof(SE_Command), nullptr, nullptr, &F, nullptr};
}
inline SE_Command makeCommand(const SE_Callback &C) {
  return {sizeof(SE_Command), nullptr, nullptr, nullptr, &C};
}

class CopyPlan;
class MemoryCache;

class StreamImpl final : public Object {
public:
  static Expected<Stream> create(DeviceImpl &Device, Expected<Handle> Native,
                                 bool IsBorrowed);

  StreamImpl(Ref<DeviceImpl> Device, Handle Stream, bool IsBorrowed);
  ~StreamImpl() override;

  DeviceImpl &getDevice() const { return Line->getDevice(); }
  PlatformDevice &getBackend() const { return Backend; }
  Timeline &getTimeline() const { return *Line; }
  void *getHandle() const { return Native; }
  uint64_t getId() const { return Id; }

  MemoryCache &getCache() {
    MemoryCache *Made = Cache.load(std::memory_order_acquire);
    return LLVM_LIKELY(Made) ? *Made : makeCache();
  }

  /// \name The first failure
  /// @{
  bool isOK() const { return !Failed.load(std::memory_order_relaxed); }
  void fail(const Operation &Op, Error E);
  Error getStatus() const;
  Error takeError();
  /// @}

  void setPeer(DeviceImpl &Peer, bool IsEnabled);

  /// Fails unless \p Owner, the device of \p What, is this stream's or a peer.
  Error checkReaches(const DeviceImpl &Owner, const Twine &What) const;

  /// Fails unless work on this stream may use \p Range.
  Error checkMemory(const MemoryRange &Range, const Twine &What) const;

  /// Queues or records a checked command, which needs \p Used until it is done.
  /// A launch's \p Used is its kernel, and then its buffers in order.
  Error submit(const Operation &Op, const SE_Command &Command,
               llvm::ArrayRef<Resource *> Used);
  Error submit(const Operation &Op, const CopyPlan &Plan);

  /// Runs \p Queue, which gives the platform work that needs \p Used. The trace
  /// shows it as \p Command or, if that is null, as a replay.
  Error track(const Operation &Op, const SE_Command *Command,
              llvm::ArrayRef<Resource *> Used,
              llvm::function_ref<Error()> Queue);

  /// Remembers a launch that has been tracked, to blame a later fault on it.
  void noteLaunch(const Operation &Op, llvm::ArrayRef<Resource *> Used);

  /// Holds later work until \p T has passed on \p Other.
  Error orderAfter(Timeline &Other, Ticket T) {
    return &Other == Line.get() ? Error::success()
                                : Other.makeWait(T, Backend, Native);
  }

  /// Waits for all queued work, and frees what it kept alive.
  Error synchronize();

  void finish() override;

private:
  MemoryCache &makeCache();

  PlatformDevice &Backend;
  void *const Native;
  const Ref<Timeline> Line;
  std::atomic<bool> Failed{false};
  const bool IsBorrowed;
  bool WaitsAtEnd = false;
  const uint64_t Id;
  std::atomic<MemoryCache *> Cache{nullptr};

  mutable std::mutex Mutex;
  /// Both guarded by Mutex.
  std::optional<ErrorDetails> Failure;
  std::vector<Ref<DeviceImpl>> Peers;
};

/// The frame of every `then` function: skips a failed stream, runs \p Body, and
/// keeps its failure on the stream.
Stream &enqueue(Stream &S, const Operation &Op,
                llvm::function_ref<Error(StreamImpl &)> Body);

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_STREAMIMPL_H
