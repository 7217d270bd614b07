//===- LaunchLimits.cpp - The launches that a kernel accepts --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Code/LaunchLimits.h"
#include "Support/Errors.h"

namespace streamexecutor::detail {

LaunchLimits::LaunchLimits(const SE_DeviceProperties &Device,
                           const SE_KernelInfo &Kernel)
    : MaxDynamicSharedBytes(
          Device.MaxSharedBytesPerBlock -
          std::min(Device.MaxSharedBytesPerBlock, Kernel.StaticSharedBytes)),
      MaxThreads(Device.MaxThreadsPerBlock),
      Hints(Device.Capabilities &
            (SE_LAUNCH_CARVEOUT | SE_LAUNCH_PROGRAMMATIC | SE_LAUNCH_PRIORITY)),
      Device(Device), Kernel(Kernel) {
  if (Kernel.MaxThreadsPerBlock)
    MaxThreads = std::min(MaxThreads, Kernel.MaxThreadsPerBlock);
  const bool HasRequiredBlock = Kernel.RequiredBlock[0];
  for (int I = 0; I < 3; ++I) {
    // The first bound keeps a block's volume within 64 bits, and the second
    // refuses a count that saturated.
    MaxBlock[I] =
        std::min({Device.MaxBlock[I], 1U << 21,
                  HasRequiredBlock ? Kernel.RequiredBlock[I] : UINT32_MAX});
    MaxGrid[I] = Kernel.Flags & SE_KERNEL_SINGLE_BLOCK
                     ? 1
                     : std::min(Device.MaxGrid[I], UINT32_MAX - 1);
  }
  // Within the required extents, only the required block has its volume.
  if (HasRequiredBlock)
    MinThreads = getVolume(Kernel.RequiredBlock);
  ThreadChoices = Kernel.RequiredCluster[0] || MinThreads > MaxThreads
                      ? 0
                      : MaxThreads - MinThreads + 1;
  if ((Device.Capabilities & SE_LAUNCH_CLUSTER) && !Kernel.RequiredCluster[0])
    ClusterChoices = Device.MaxBlocksPerCluster;
}

static Error checkExtents(const char *What, const uint32_t (&Extents)[3],
                          const uint32_t (&Limits)[3]) {
  for (int I = 0; I < 3; ++I) {
    if (Extents[I] == UINT32_MAX)
      return invalidArgument("the {0}'s {1} extent is negative or does not fit "
                             "32 bits; the limit is {2}",
                             What, "XYZ"[I], Limits[I]);
    if (Extents[I] > Limits[I])
      return invalidArgument("a {0} of {1} exceeds the limit of {2}", What,
                             formatExtents(Extents), formatExtents(Limits));
  }
  return Error::success();
}

Error LaunchLimits::checkBlock(const uint32_t (&Block)[3],
                               size_t SharedBytes) const {
  if (getVolume(Block) == 0)
    return invalidArgument("a block of {0} has no threads",
                           formatExtents(Block));
  if (Kernel.RequiredBlock[0] &&
      !std::equal(Block, Block + 3, Kernel.RequiredBlock))
    return invalidArgument("the block is {0}, but the kernel requires {1}",
                           formatExtents(Block),
                           formatExtents(Kernel.RequiredBlock));
  if (Error E = checkExtents("block", Block, MaxBlock))
    return E;
  if (getVolume(Block) > MaxThreads)
    return invalidArgument(
        "a block of {0} has {1} threads, above this kernel's limit of {2}",
        formatExtents(Block), getVolume(Block), MaxThreads);
  if (SharedBytes > MaxDynamicSharedBytes)
    return invalidArgument(
        "{0}{1} bytes of dynamic and {2} of static shared memory exceed the "
        "device's limit of {3}",
        SharedBytes == SIZE_MAX ? "more than " : "", SharedBytes,
        Kernel.StaticSharedBytes, Device.MaxSharedBytesPerBlock);
  return Error::success();
}

Error LaunchLimits::checkFlags(const SE_LaunchAttributes &Attributes) const {
  constexpr uint32_t Known = SE_LAUNCH_COOPERATIVE | SE_LAUNCH_CLUSTER |
                             SE_LAUNCH_CARVEOUT | SE_LAUNCH_PROGRAMMATIC |
                             SE_LAUNCH_PRIORITY;
  if (Attributes.Flags & ~Known)
    return invalidArgument("the launch's flags {0:x} are not known",
                           Attributes.Flags & ~Known);
  const uint64_t Missing = Attributes.Flags & ~Device.Capabilities;
  if (Missing & (SE_LAUNCH_COOPERATIVE | SE_LAUNCH_CLUSTER))
    return unsupported("{0} has no {1} launch", llvm::StringRef(Device.Name),
                       Missing & SE_LAUNCH_COOPERATIVE ? "cooperative"
                                                       : "cluster");
  if (Attributes.CarveoutPercent < 0 || Attributes.CarveoutPercent > 100)
    return invalidArgument(
        "a carveout of {0} is not a percentage from 0 to 100",
        Attributes.CarveoutPercent);
  return Error::success();
}

Error LaunchLimits::checkCluster(const SE_Launch &Launch) const {
  const bool IsRequested =
      Launch.Attributes && (Launch.Attributes->Flags & SE_LAUNCH_CLUSTER);
  const bool IsRequired = Kernel.RequiredCluster[0];
  if (!IsRequested && !IsRequired)
    return Error::success();

  const uint32_t(&Cluster)[3] =
      IsRequested ? Launch.Attributes->Cluster : Kernel.RequiredCluster;
  if (IsRequired && !std::equal(Cluster, Cluster + 3, Kernel.RequiredCluster))
    return invalidArgument("the cluster is {0}, but the kernel requires {1}",
                           formatExtents(Cluster),
                           formatExtents(Kernel.RequiredCluster));
  if (getVolume(Cluster) - 1 >= Device.MaxBlocksPerCluster)
    return invalidArgument("a cluster of {0} must have from 1 to {1} blocks",
                           formatExtents(Cluster), Device.MaxBlocksPerCluster);
  for (int I = 0; I < 3; ++I)
    if (Launch.Grid[I] % Cluster[I])
      return invalidArgument("a cluster of {0} does not divide a grid of {1}",
                             formatExtents(Cluster),
                             formatExtents(Launch.Grid));
  return Error::success();
}

Error LaunchLimits::checkDimensions(const SE_Launch &Launch) const {
  if (Error E = checkBlock(Launch.Block, Launch.Arguments->SharedBytes))
    return E;
  return checkExtents("grid", Launch.Grid, MaxGrid);
}

Error LaunchLimits::checkAttributes(const SE_Launch &Launch) const {
  if (Launch.Attributes)
    if (Error E = checkFlags(*Launch.Attributes))
      return E;
  return checkCluster(Launch);
}

} // namespace streamexecutor::detail
