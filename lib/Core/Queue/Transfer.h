//===- Transfer.h - Copies that the host waits for --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_QUEUE_TRANSFER_H
#define STREAMEXECUTOR_LIB_CORE_QUEUE_TRANSFER_H

#include "Core/Command/CopyPlan.h"
#include "Core/Queue/Staging.h"

#include <vector>

namespace streamexecutor::detail {

/// Runs copies on streams of its own, so that they wait for no unrelated work,
/// and for no other thread's copy.
class TransferEngine final : public DevicePart {
public:
  enum WayTy {
    /// The platform's own copy.
    Direct,
    /// Through pinned chunks, on several threads.
    Staged,
    /// Down from one device and up to another, which it has no path to.
    ThroughHost
  };

  explicit TransferEngine(DeviceImpl &Device)
      : Device(Device), Staging(Device) {}

  /// The way for \p Device to run the copy \p C.
  static WayTy chooseWay(DeviceImpl &Device, const Command &C);

  /// The copy is finished when this returns.
  Error copy(const CopyPlan &Plan, WayTy Way);

private:
  Error copyDirectly(const CopyPlan &Plan);
  static Error copyThroughHost(const CopyPlan &Plan);

  DeviceImpl &Device;
  StagingPool Staging;
  LeafMutex Mutex;
  /// Guarded by Mutex.
  std::vector<Handle> IdleStreams;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_QUEUE_TRANSFER_H
