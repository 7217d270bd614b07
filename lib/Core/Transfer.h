//===- Transfer.h - Copies that the host waits for ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_TRANSFER_H
#define STREAMEXECUTOR_LIB_CORE_TRANSFER_H

#include "Core/Staging.h"

#include <mutex>
#include <vector>

namespace streamexecutor::detail {

class CopyPlan;
class DeviceImpl;

/// Runs copies on streams of its own, so that they wait for no unrelated work,
/// and for no other thread's copy.
class TransferEngine {
public:
  explicit TransferEngine(DeviceImpl &Device)
      : Device(Device), Staging(Device) {}

  bool wouldStage(const CopyPlan &Plan) const {
    return Staging.isWorthwhile(Plan);
  }

  /// The copy is finished when this returns.
  Error copy(const CopyPlan &Plan);

private:
  DeviceImpl &Device;
  StagingPool Staging;
  std::mutex Mutex;
  /// Guarded by Mutex.
  std::vector<Handle> IdleStreams;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_TRANSFER_H
