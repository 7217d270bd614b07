//===- CPUDevice.h - What devices on the CPU share ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CPU_CPUDEVICE_H
#define STREAMEXECUTOR_LIB_CPU_CPUDEVICE_H

#include "streamexecutor/PlatformDevice.h"

#include <atomic>
#include <memory>

namespace streamexecutor::cpu {
class QueuePool;
} // namespace streamexecutor::cpu

namespace streamexecutor::detail {

/// The memory, streams and events of a device that runs on the CPU. A subclass
/// loads and launches kernels. A stream's handle is a cpu::WorkQueue, which
/// makes a producer wait if it is far ahead of the stream.
class CPUDevice : public PlatformDevice {
public:
  ~CPUDevice() override;

  const SE_DeviceProperties &getProperties() const override {
    return Properties;
  }
  Expected<void *> allocate(SE_ObjectKind Kind, size_t Bytes) override;
  Expected<void *> createStream() override;
  Expected<void *> createEvent(uint32_t Flags) override;
  void destroy(SE_ObjectKind Kind, void *Handle) override;
  Error copy(void *Stream, const SE_Copy &Copy) override;
  Error fill(void *Stream, const SE_Fill &Fill) override;
  Error callback(void *Stream, const SE_Callback &Callback) override;
  Error record(void *Stream, void *Event) override;
  Error wait(void *Stream, void *Event) override;
  Error synchronize(void *Stream) override;
  Expected<bool> queryEvent(void *Event, bool Block) override;
  Expected<double> getElapsedMilliseconds(void *Start, void *End) override;
  Expected<void *> borrow(const SE_Native &Native) override;
  Expected<void *> lend(SE_ObjectKind Kind, void *Handle) override;
  Error allowPeerAccess(void *PeerContext) override;
  Expected<void *> createStreamWithPriority(int32_t Priority) override;
  Expected<bool> queryStream(void *Stream) override;
  Expected<uint64_t> getFreeMemory() override;

protected:
  CPUDevice(llvm::StringRef Name, uint32_t Ordinal);

  /// Loses the device, as a fault does a GPU: queued work is skipped, and every
  /// wait fails with the first \p Cause.
  void lose(const Twine &Cause);
  bool isLost() const;
  /// What isLost() reads, for code that cannot call it.
  const std::atomic<bool> &getLostFlag() const;
  /// A DeviceLost error with the first cause, or success.
  Error getFault() const;

  /// Whether the core made the event for itself, and not for the program.
  static bool isFence(void *Event);

  /// A subclass's constructor completes these.
  SE_DeviceProperties Properties;

private:
  struct Fault;
  /// The answer to a query about work that \p IsOver or not.
  Expected<bool> answerQuery(bool IsOver) const;

  const std::unique_ptr<Fault> FirstFault;
  const std::unique_ptr<cpu::QueuePool> Queues;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CPU_CPUDEVICE_H
