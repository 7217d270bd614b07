//===- LaunchLimits.h - The launches that a kernel accepts ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_CODE_LAUNCHLIMITS_H
#define STREAMEXECUTOR_LIB_CORE_CODE_LAUNCHLIMITS_H

#include "Support/Structs.h"
#include "streamexecutor-c/Code.h"
#include "streamexecutor/Error.h"

namespace streamexecutor::detail {

/// A kernel's and its device's limits, merged once so that a launch is checked
/// with a few comparisons.
class LaunchLimits {
public:
  LaunchLimits(const SE_DeviceProperties &Device, const SE_KernelInfo &Kernel);

  /// Whether a launch, apart from its attributes, is valid and has work to do.
  /// If not, the checks below decide.
  bool admits(const se_launch_config &Config, size_t SharedBytes) const {
    // Subtracting one sends a zero above every limit.
    const uint32_t(&Block)[3] = Config.block, (&Grid)[3] = Config.grid;
    return Block[0] - 1 < MaxBlock[0] && Block[1] - 1 < MaxBlock[1] &&
           Block[2] - 1 < MaxBlock[2] &&
           uint64_t(Block[0]) * Block[1] * Block[2] - MinThreads <
               ThreadChoices &&
           Grid[0] - 1 < MaxGrid[0] && Grid[1] - 1 < MaxGrid[1] &&
           Grid[2] - 1 < MaxGrid[2] && SharedBytes <= MaxDynamicSharedBytes;
  }

  /// Sends every launch to the checks.
  void admitNothing() { ThreadChoices = 0; }

  /// Leaves out the hints that the device takes, since those cannot fail.
  uint64_t getFlagsToCheck(const SE_LaunchAttributes &Attributes) const {
    return Attributes.Flags & ~Hints;
  }

  /// Whether the cluster in a launch's attributes is valid. If not,
  /// checkAttributes() decides.
  bool admitsCluster(const SE_Launch &Launch) const {
    const uint32_t(&Cluster)[3] = Launch.Attributes->Cluster;
    return getVolume(Cluster) - 1 < ClusterChoices &&
           Launch.Grid[0] % Cluster[0] == 0 &&
           Launch.Grid[1] % Cluster[1] == 0 && Launch.Grid[2] % Cluster[2] == 0;
  }

  Error checkDimensions(const SE_Launch &Launch) const;
  Error checkAttributes(const SE_Launch &Launch) const;
  Error checkBlock(const uint32_t (&Block)[3], size_t SharedBytes) const;

  uint32_t getMaxThreads() const { return MaxThreads; }
  size_t getMaxDynamicSharedBytes() const { return MaxDynamicSharedBytes; }

private:
  Error checkFlags(const SE_LaunchAttributes &Attributes) const;
  Error checkCluster(const SE_Launch &Launch) const;

  uint32_t MaxBlock[3];
  uint32_t MaxGrid[3];
  /// admits() takes this many thread counts, from MinThreads up.
  uint64_t ThreadChoices;
  uint64_t MinThreads = 1;
  size_t MaxDynamicSharedBytes;
  uint32_t MaxThreads;
  /// The attributes that the device has, and that never change a result.
  uint32_t Hints;
  /// admitsCluster() takes from one to this many blocks.
  uint32_t ClusterChoices = 0;
  const SE_DeviceProperties &Device;
  const SE_KernelInfo &Kernel;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_CODE_LAUNCHLIMITS_H
