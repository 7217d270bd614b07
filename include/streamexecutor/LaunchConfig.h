//===- LaunchConfig.h - A launch's shape and attributes -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LAUNCHCONFIG_H
#define STREAMEXECUTOR_LAUNCHCONFIG_H

#include "streamexecutor/LaunchDimensions.h"
#include "streamexecutor/PlatformTypes.h"

namespace streamexecutor {

/// A device that lacks cooperative launches or clusters refuses them. The other
/// attributes never change a result, so a device that lacks one runs without.
class LaunchConfig {
public:
  LaunchConfig(BlockDimensions Block, GridDimensions Grid)
      : Block(Block), Grid(Grid) {}

  /// Keeps all blocks resident at once, so that they may wait for each other.
  LaunchConfig &setCooperative(bool Enable = true) {
    return setFlag(SE_LAUNCH_COOPERATIVE, Enable);
  }

  /// Groups blocks into clusters. Each dimension must divide the grid's.
  LaunchConfig &setClusterSize(ClusterDimensions Cluster) {
    Attributes.Cluster[0] = Cluster.X;
    Attributes.Cluster[1] = Cluster.Y;
    Attributes.Cluster[2] = Cluster.Z;
    return setFlag(SE_LAUNCH_CLUSTER, true);
  }

  /// Asks for a share, from 0 to 100, of the L1 cache as shared memory.
  LaunchConfig &setSharedMemoryCarveout(int Percent) {
    Attributes.CarveoutPercent = Percent;
    return setFlag(SE_LAUNCH_CARVEOUT, true);
  }

  /// Lets the kernel start before the previous one ends. It must then execute
  /// `griddepcontrol.wait` before it reads that kernel's results or writes any
  /// global memory, which may be a block of the cache that the other still
  /// reads. A kernel whose PTX has no such wait is launched in order.
  LaunchConfig &setProgrammaticDependentLaunch(bool Enable = true) {
    return setFlag(SE_LAUNCH_PROGRAMMATIC, Enable);
  }

  /// Lower numbers are scheduled first, and 0 is the default. The device clamps
  /// the number to its range.
  LaunchConfig &setPriority(int Priority) {
    Attributes.Priority = Priority;
    return setFlag(SE_LAUNCH_PRIORITY, true);
  }

  BlockDimensions getBlock() const { return Block; }
  GridDimensions getGrid() const { return Grid; }
  const SE_LaunchAttributes &getAttributes() const { return Attributes; }

private:
  LaunchConfig &setFlag(uint32_t Flag, bool Enable) {
    Attributes.Flags =
        Enable ? Attributes.Flags | Flag : Attributes.Flags & ~Flag;
    return *this;
  }

  BlockDimensions Block;
  GridDimensions Grid;
  SE_LaunchAttributes Attributes = {
      sizeof(SE_LaunchAttributes), 0, {0, 0, 0}, 0, 0};
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LAUNCHCONFIG_H
