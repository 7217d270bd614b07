//===- Recorder.h - The stream that a body is given -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_REPLAY_RECORDER_H
#define STREAMEXECUTOR_LIB_CORE_REPLAY_RECORDER_H

#include "Core/Queue/Routing.h"
#include "Core/Replay/Script.h"

namespace streamexecutor::detail {

/// Writes the work that any thread gives it into a script, while a body runs.
/// Its Queue owns it, and uses it again for the same thread's next body.
class Recorder final : public StreamImpl, Reserve {
public:
  /// Runs \p Body, with its work on \p Target written over \p Draft. False if
  /// any of that work was refused or skipped, which leaves \p Draft of no use.
  static bool record(Queue &Target, Script &Draft,
                     llvm::function_ref<void(StreamImpl &)> Body);

  explicit Recorder(Queue &Target);
  ~Recorder() override;

  bool isOpen() const override { return Draft.load(std::memory_order_relaxed); }
  Error submit(const Command &C) override;
  bool tryRepeat(const se_launch_config &Config, const KernelImpl *Kernel,
                 const se_arguments &Arguments) override;
  Error allocate(size_t Bytes, MemoryRange &Range) override;
  void keepForRecordedWork(Buffer &Freed) override;
  void noteMissingWork() override { IsWhole = false; }

private:
  /// The script, if a body is running. The caller holds Lock, and is about to
  /// give the body work.
  Script *enter();

  /// If the device runs out of memory, frees what only the body's last run
  /// needed.
  void giveUp(Leftovers &Released) override;

  const Ref<DeviceImpl> Device;
  /// Set if the body took this from its owner, so that the Queue no longer
  /// owns it.
  Ref<Queue> KeptQueue;
  std::atomic<bool> IsWhole{true};

  RankedLock<LockRank::Recorder, SpinLock> Lock;
  /// Null unless a body is running. It is changed, and used, under Lock.
  std::atomic<Script *> Draft{nullptr};
  /// Set once another thread has given the body work. Guarded by Lock.
  std::optional<BodyWorkers> Workers;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_REPLAY_RECORDER_H
