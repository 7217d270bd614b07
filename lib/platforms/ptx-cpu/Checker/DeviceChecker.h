//===- DeviceChecker.h - Checking between launches --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_DEVICECHECKER_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_DEVICECHECKER_H

#include "platforms/ptx-cpu/Checker/LaunchChecker.h"

namespace streamexecutor::ptxcpu {

/// What a device keeps for the checker: its allocations, and each stream's
/// latest launch. Any thread may use it.
class DeviceChecker {
public:
  /// With \p IsStrict, an access out of bounds loses the device too.
  explicit DeviceChecker(bool IsStrict) : IsStrict(IsStrict) {}

  Heap &getHeap() { return Memory; }

  void noteModule(llvm::StringRef Source) {
    if (Source.contains("griddepcontrol"))
      HasWaits = true;
  }

  /// As PlatformDevice::setCheck(), which is for the calling thread.
  static void setCheck(const SE_Check *Check);
  static FindingSink getSink();

  /// \name As work is queued
  /// @{
  std::unique_ptr<CheckRequest> addLaunch(void *Stream, const SE_Launch &Launch,
                                          const CheckPlan &Plan);
  /// No later launch can overlap the stream's latest.
  void separate(void *Stream);
  /// @}

  /// \name Once work has run
  /// @{
  void finishCopy(const SE_Copy &Copy, FindingSink Sink);
  void finishFill(const SE_Memory &Filled);
  /// @}

private:
  /// Null unless it is memory whose bytes have states.
  std::shared_ptr<HeapBlock> findTracked(const SE_Memory &Range) const;
  void checkDownload(const SE_Copy &Copy, HeapBlock &From, FindingSink Sink);

  const bool IsStrict;
  Heap Memory;
  /// Whether any kernel that has been loaded may wait for the one before it.
  std::atomic<bool> HasWaits{false};

  std::mutex Mutex;
  /// Guarded by Mutex.
  llvm::DenseMap<void *, std::shared_ptr<LaunchRecord>> Latest;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_DEVICECHECKER_H
