//===- OverlapRule.h - When a programmatic launch pays ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_OVERLAPRULE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_OVERLAPRULE_H

#include "Support/Structs.h"
#include "platforms/cuda/AttributeList.h"

namespace streamexecutor::cuda {

/// Decides for kernels into which the platform has put the wait. None of this
/// bears on results.
class OverlapRule {
public:
  explicit OverlapRule(const SE_DeviceProperties &Device)
      : Multiprocessors(Device.MultiprocessorCount) {}

  /// A grid of up to this many blocks lets its successor start at once. Each
  /// block's trigger takes time, which would nearly double a large grid's.
  uint32_t getMaxTriggeringBlocks() const { return Multiprocessors / 2; }

  /// The blocks of \p Launch if it triggers, and otherwise zero.
  uint32_t countTriggering(const SE_Launch &Launch) const {
    const uint64_t Blocks = getVolume(Launch.Grid);
    return Blocks <= getMaxTriggeringBlocks() ? Blocks : 0;
  }

  /// Whether \p Launch gains by starting early. A large grid gains nothing.
  bool suits(const SE_Launch &Launch) const {
    return getVolume(Launch.Grid) <= uint64_t(4) * Multiprocessors &&
           !hasAttribute(Launch, SE_LAUNCH_COOPERATIVE);
  }

  /// Whether \p Launch should start beside that many \p Triggering blocks. If
  /// the two did not fit side by side, its blocks would be placed unevenly, and
  /// stay so for as long as they ran.
  bool fitsBeside(const SE_Launch &Launch, uint32_t Triggering) const {
    return !Triggering ||
           getVolume(Launch.Grid) <= Multiprocessors - Triggering;
  }

private:
  uint32_t Multiprocessors;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_OVERLAPRULE_H
