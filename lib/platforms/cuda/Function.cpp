//===- Function.cpp - A loaded kernel -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Function.h"
#include "Support/Structs.h"
#include <mutex>

namespace streamexecutor::cuda {

llvm::SmallVector<CUlaunchAttribute, 5>
translateAttributes(const SE_LaunchAttributes *Attributes) {
  llvm::SmallVector<CUlaunchAttribute, 5> List;
  const uint32_t Flags = Attributes ? Attributes->Flags : 0;
  auto Add = [&](CUlaunchAttributeID Id) -> CUlaunchAttributeValue & {
    List.push_back({});
    List.back().id = Id;
    return List.back().value;
  };
  if (Flags & SE_LAUNCH_COOPERATIVE)
    Add(CU_LAUNCH_ATTRIBUTE_COOPERATIVE).cooperative = 1;
  if (Flags & SE_LAUNCH_CLUSTER)
    Add(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim = {
        Attributes->Cluster[0], Attributes->Cluster[1], Attributes->Cluster[2]};
  if (Flags & SE_LAUNCH_CARVEOUT)
    Add(CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)
        .sharedMemCarveout = Attributes->CarveoutPercent;
  if (Flags & SE_LAUNCH_PROGRAMMATIC)
    Add(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
        .programmaticStreamSerializationAllowed = 1;
  if (Flags & SE_LAUNCH_PRIORITY)
    Add(CU_LAUNCH_ATTRIBUTE_PRIORITY).priority = Attributes->Priority;
  return List;
}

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

Error Function::prepare(const SE_Launch &Launch) {
  constexpr uint64_t LargestPortableCluster = 8;
  if (const SE_LaunchAttributes *Attributes = Launch.Attributes;
      Attributes && (Attributes->Flags & SE_LAUNCH_CLUSTER) &&
      getVolume(Attributes->Cluster) > LargestPortableCluster &&
      !AllowsLargeClusters) {
    if (Error E = inContext(Context, [&] {
          return Driver.cuFuncSetAttribute(
              Handle, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
        }))
      return E;
    AllowsLargeClusters = true;
  }
  return allow(Launch.Arguments->SharedBytes);
}

} // namespace streamexecutor::cuda
