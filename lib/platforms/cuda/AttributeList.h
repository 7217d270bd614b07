//===- AttributeList.h - A launch's attributes ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_ATTRIBUTELIST_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_ATTRIBUTELIST_H

#include "platforms/cuda/Driver.h"
#include <cassert>
#include <iterator>

namespace streamexecutor::cuda {

inline bool hasAttribute(const SE_Launch &Launch, uint32_t Flag) {
  return Launch.Attributes && (Launch.Attributes->Flags & Flag);
}

/// A launch's attributes, as the driver takes them. An entry has 72 bytes, of
/// which the driver reads a few, so only those are written.
class AttributeList {
public:
  /// \p Attributes may be null. \p IsProgrammatic alone decides whether the
  /// launch is programmatic, whatever its flags say.
  explicit AttributeList(const SE_LaunchAttributes *Attributes,
                         bool IsProgrammatic = false) {
    if (IsProgrammatic)
      add(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
          .programmaticStreamSerializationAllowed = 1;
    if (!Attributes)
      return;
    const uint32_t Flags = Attributes->Flags;
    if (LLVM_UNLIKELY(Flags & SE_LAUNCH_COOPERATIVE))
      add(CU_LAUNCH_ATTRIBUTE_COOPERATIVE).cooperative = 1;
    if (LLVM_UNLIKELY(Flags & SE_LAUNCH_CLUSTER))
      add(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim = {
          Attributes->Cluster[0], Attributes->Cluster[1],
          Attributes->Cluster[2]};
    if (LLVM_UNLIKELY(Flags & SE_LAUNCH_CARVEOUT))
      add(CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)
          .sharedMemCarveout = Attributes->CarveoutPercent;
    if (LLVM_UNLIKELY(Flags & SE_LAUNCH_PRIORITY))
      add(CU_LAUNCH_ATTRIBUTE_PRIORITY).priority = Attributes->Priority;
  }

  CUlaunchAttribute *begin() { return Entries; }
  CUlaunchAttribute *end() { return Entries + Count; }
  unsigned size() const { return Count; }

private:
  CUlaunchAttributeValue &add(CUlaunchAttributeID Id) {
    assert(Count < std::size(Entries) && "no room for another attribute");
    Entries[Count].id = Id;
    return Entries[Count++].value;
  }

  unsigned Count = 0;
  CUlaunchAttribute Entries[5];
};

/// The result points into \p Attributes.
LLVM_ATTRIBUTE_ALWAYS_INLINE CUlaunchConfig makeLaunchConfig(
    const SE_Launch &Launch, CUstream On, AttributeList &Attributes) {
  return {Launch.Grid[0],
          Launch.Grid[1],
          Launch.Grid[2],
          Launch.Block[0],
          Launch.Block[1],
          Launch.Block[2],
          static_cast<unsigned>(Launch.Arguments->SharedBytes),
          On,
          Attributes.begin(),
          Attributes.size()};
}

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_ATTRIBUTELIST_H
