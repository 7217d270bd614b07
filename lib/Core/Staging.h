//===- Staging.h - Fast copies of ordinary host memory ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A driver moves ordinary memory through one pinned buffer on one thread, so a
/// single core's memcpy bounds it. This uses several, each with two pinned
/// chunks: the device moves one while the thread fills or empties the other.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_STAGING_H
#define STREAMEXECUTOR_LIB_CORE_STAGING_H

#include "Core/Handle.h"

#include <mutex>
#include <vector>

namespace streamexecutor::detail {

class CopyPlan;
class DeviceImpl;

class StagingPool {
public:
  explicit StagingPool(DeviceImpl &Device);
  ~StagingPool();

  /// Whether staging is faster than the platform's own copy.
  bool isWorthwhile(const CopyPlan &Plan) const;

  /// Finishes the copy. False, with nothing done, if other copies have all the
  /// chunks or no memory can be pinned.
  Expected<bool> tryCopy(const CopyPlan &Plan);

private:
  class Lane;

  Expected<std::vector<std::unique_ptr<Lane>>> takeLanes(size_t Wanted);

  DeviceImpl &Device;
  std::mutex Mutex;
  /// Both guarded by Mutex.
  std::vector<std::unique_ptr<Lane>> Idle;
  size_t LaneCount = 0;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_STAGING_H
