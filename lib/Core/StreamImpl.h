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

class StreamImpl final : public Object {
public:
  StreamImpl(Ref<DeviceImpl> Device, Handle Stream);
  ~StreamImpl() override;

  DeviceImpl &getDevice() const { return Line->getDevice(); }
  PlatformDevice &getBackend() const { return Backend; }
  Timeline &getTimeline() const { return *Line; }
  void *getHandle() const { return Native; }

  /// \name The first failure
  /// @{
  bool isOK() const { return !Failed.load(std::memory_order_relaxed); }
  void fail(const Operation &Op, Error E);
  Error getStatus() const;
  Error takeError();
  /// @}

  /// Fails unless work on this stream may use \p Range.
  Error checkMemory(const MemoryRange &Range, const Twine &What) const;

  /// Queues a checked command, which needs \p Used until it is done.
  Error submit(const Operation &Op, const SE_Command &Command,
               llvm::ArrayRef<Resource *> Used);

  /// Runs \p Queue, which gives the platform work that needs \p Used.
  Error track(llvm::ArrayRef<Resource *> Used,
              llvm::function_ref<Error()> Queue);

  /// Waits for all queued work, and frees what it kept alive.
  Error synchronize();

  void finish() override;

private:
  PlatformDevice &Backend;
  void *const Native;
  const Ref<Timeline> Line;

  std::atomic<bool> Failed{false};
  mutable std::mutex FailureMutex;
  /// Guarded by FailureMutex.
  std::optional<ErrorDetails> Failure;
};

/// The frame of every `then` function: skips a failed stream, runs \p Body, and
/// keeps its failure on the stream.
Stream &enqueue(Stream &S, const Operation &Op,
                llvm::function_ref<Error(StreamImpl &)> Body);

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_STREAMIMPL_H
