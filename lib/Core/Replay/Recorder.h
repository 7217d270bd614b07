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
  using BodyTy = llvm::function_ref<void(StreamImpl &)>;

  /// Spans a body. While it lasts, this thread's work on a stream is written
  /// over a script.
  class Run {
  public:
    /// \p Draft has begun a run. With \p Watches, work that goes to the native
    /// stream meanwhile is a failure.
    Run(Queue &Target, Script &Draft, bool Watches);
    Run(const Run &) = delete;
    Run &operator=(const Run &) = delete;
    ~Run() { consumeError(close()); }

    Recorder &getRecorder() const { return *Self; }
    /// A failure leaves the script of no use.
    Error end();

  private:
    /// Fails if the body used the native stream, or may have.
    Error close();
    void setDraft(Script *Draft);

    const Ref<Recorder> Self;
    bool IsOpen = true;
  };

  Recorder(Queue &Target, Owner<StreamImpl> &Given);
  ~Recorder() override;

  bool isOpen() const override { return Draft.load(std::memory_order_relaxed); }
  Error submit(const Command &C) override;
  Error allocate(size_t Bytes, MemoryRange &Range) override;
  void keepForRecordedWork(Buffer &Freed) override;
  void noteMissingWork() override { IsWhole = false; }

  /// Takes a launch unchecked, if it repeats one that was checked.
  template <typename ArgumentsT>
  bool tryRepeat(const se_launch_config &Config, const KernelImpl &Kernel,
                 const ArgumentsT &Arguments) {
    std::lock_guard Guard(Lock);
    Script *Open = enter();
    return Open && Open->tryRepeat(Config, Kernel, Arguments);
  }

  /// Records a loop or a branch, and then the work of \p Body as its own.
  Error submitCondition(const Command &Condition, BodyTy Body);
  /// Records a native call. A \p Version of zero says nothing.
  Error submitNative(const Operation &Op, llvm::ArrayRef<BufferUse> Uses,
                     uint64_t Version, NativeWork::FunctionTy Function);

  /// Has the platform watch the native stream for the rest of the body.
  void watchNativeStream();

  /// What owns this while a body runs.
  Owner<StreamImpl> &getOwner() const { return Given; }

private:
  /// The script, if a body is running and this thread may give it work. The
  /// caller holds Lock, and is about to.
  Script *enter() {
    Script *Open = Draft.load(std::memory_order_relaxed);
    if (LLVM_UNLIKELY(ThisThread.Body != this) && Open)
      (Workers ? *Workers : Workers.emplace(*this)).addThisThread();
    if (LLVM_UNLIKELY(isInOthersCondition()))
      return nullptr;
    return LLVM_UNLIKELY(IsCapturing) && Capturing.isMine() ? nullptr : Open;
  }
  /// Whether this thread's work might, by chance, become part of a loop or a
  /// branch. The caller holds Lock.
  bool isInOthersCondition() const {
    return InCondition != std::thread::id() &&
           InCondition != std::this_thread::get_id();
  }
  /// Says why enter() gave null. The caller holds Lock.
  Error reportRefusal() const;

  /// If the device runs out of memory, frees what only the body's last run
  /// needed.
  void giveUp(Leftovers &Released) override;

  const Ref<DeviceImpl> Device;
  Owner<StreamImpl> &Given;
  /// Set if the body took this from its owner, so that the Queue no longer
  /// owns it.
  Ref<Queue> KeptQueue;
  std::atomic<bool> IsWhole{true};
  /// How many watches the platform has begun for the running body.
  std::atomic<unsigned> Watches{0};
  /// Held while a native call is captured.
  Turn Capturing;

  RankedLock<LockRank::Recorder, SpinLock> Lock;
  /// Null unless a body is running. It is changed, and used, under Lock.
  std::atomic<Script *> Draft{nullptr};
  /// Set once another thread has given the body work. Guarded by Lock.
  std::optional<BodyWorkers> Workers;
  /// The thread that is recording a loop or a branch, if any. Guarded by Lock.
  std::thread::id InCondition;
  /// Whether a thread has the turn to capture. Guarded by Lock.
  bool IsCapturing = false;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_REPLAY_RECORDER_H
