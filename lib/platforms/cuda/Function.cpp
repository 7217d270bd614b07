//===- Function.cpp - A loaded kernel -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Function.h"
#include "platforms/cuda/AttributeList.h"
#include <algorithm>
#include <mutex>

namespace streamexecutor::cuda {

Error Function::raiseLimit(size_t SharedBytes) {
  // A borrowed CUfunction may have several Functions. Each reads the driver's
  // limit under this one lock before it sets it, so none lowers another's.
  static std::mutex Mutex;
  std::lock_guard Lock(Mutex);
  return inContext(Context, [&]() -> Error {
    constexpr auto Attribute = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    const int Wanted = static_cast<int>(SharedBytes);
    int Limit = 0;
    if (Error E = Driver.cuFuncGetAttribute(&Limit, Attribute, Handle))
      return E;
    if (Limit < Wanted)
      if (Error E = Driver.cuFuncSetAttribute(Handle, Attribute, Wanted))
        return E;
    SharedLimit.store(std::max(Limit, Wanted), std::memory_order_release);
    return Error::success();
  });
}

Expected<uint32_t> Function::getClusterOccupancy(const SE_Launch &Launch) {
  // The grid gives the cluster, since the launch need not have attributes. Of
  // the others, only the carveout bears on the answer.
  auto Wanted = makeStruct<SE_LaunchAttributes>();
  Wanted.Flags = SE_LAUNCH_CLUSTER;
  std::copy_n(Launch.Grid, 3, Wanted.Cluster);
  if (Launch.Attributes) {
    Wanted.Flags |= Launch.Attributes->Flags & SE_LAUNCH_CARVEOUT;
    Wanted.CarveoutPercent = Launch.Attributes->CarveoutPercent;
  }
  SE_Launch OneCluster = Launch;
  OneCluster.Attributes = &Wanted;
  // Above the function's limits, the driver would refuse or answer zero.
  if (Error E = prepare(OneCluster))
    return E;

  AttributeList Attributes(&Wanted);
  const CUlaunchConfig Config = makeLaunchConfig(Launch, nullptr, Attributes);
  int Clusters = 0;
  if (Error E = inContext(Context, [&] {
        return Driver.cuOccupancyMaxActiveClusters(&Clusters, Handle, &Config);
      }))
    return E;
  return Clusters;
}

Error Function::allowLargeClusters() {
  if (Error E = inContext(Context, [&] {
        return Driver.cuFuncSetAttribute(
            Handle, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
      }))
    return E;
  AllowsLargeClusters = true;
  return Error::success();
}

} // namespace streamexecutor::cuda
