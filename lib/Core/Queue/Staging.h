//===- Staging.h - Fast copies of ordinary host memory ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A driver moves ordinary memory through one pinned buffer on one thread, so a
/// single core's memcpy bounds it. This uses several, each with its own pinned
/// chunks: the device moves some while the thread fills or empties another.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_QUEUE_STAGING_H
#define STREAMEXECUTOR_LIB_CORE_QUEUE_STAGING_H

#include "Core/Command/CopyPlan.h"

#include <vector>

namespace streamexecutor::detail {

class StagingPool {
public:
  explicit StagingPool(DeviceImpl &Device);
  ~StagingPool();

  /// Whether staging is faster than the platform's own copy.
  static bool isWorthwhile(DeviceImpl &Device, const Command &C);

  /// Finishes the copy. False, with nothing done, if other copies have all the
  /// chunks or no memory can be pinned.
  Expected<bool> tryCopy(const CopyPlan &Plan);

private:
  /// One thread's stream and chunks.
  class Lane;
  using LaneList = std::vector<std::unique_ptr<Lane>>;

  Expected<LaneList> takeLanes(size_t Wanted);
  void returnLanes(LaneList &Lanes);

  DeviceImpl &Device;
  LeafMutex Mutex;
  /// Both guarded by Mutex.
  LaneList Idle;
  size_t LaneCount = 0;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_QUEUE_STAGING_H
