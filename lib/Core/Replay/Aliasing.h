//===- Aliasing.h - Which accesses share bytes ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_REPLAY_ALIASING_H
#define STREAMEXECUTOR_LIB_CORE_REPLAY_ALIASING_H

#include "Core/Replay/AccessHistory.h"
#include "llvm/ADT/ArrayRef.h"

namespace streamexecutor::detail {

/// A body is often given other buffers that alias just as the last ones did.
/// Telling that is much quicker than inferring its dependencies again.
///
/// Accesses that overlap, directly or through others, form a *cluster*. If each
/// cluster has moved as a whole, and none has met another, nothing has changed.
class Aliasing {
public:
  /// \p Accesses outlives this.
  explicit Aliasing(llvm::ArrayRef<ByteAccess> Accesses);

  /// True only if the same pairs of \p Others conflict as of the accesses.
  bool holdsFor(llvm::ArrayRef<ByteAccess> Others);

private:
  struct Cluster {
    /// The index of its access that begins first.
    uint32_t First;
    uintptr_t Bytes;
  };

  const llvm::ArrayRef<ByteAccess> Accesses;
  std::vector<Cluster> Clusters;
  /// For each access, the First of its cluster.
  std::vector<uint32_t> Anchors;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_REPLAY_ALIASING_H
