//===- Aliasing.cpp - Which accesses share bytes --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Replay/Aliasing.h"
#include "llvm/ADT/STLExtras.h"

#include <numeric>

namespace streamexecutor::detail {

static bool beginsBefore(const ByteAccess &A, const ByteAccess &B) {
  return std::pair(A.Space, A.Begin) < std::pair(B.Space, B.Begin);
}

/// Whether \p Later, which does not begin before \p First, begins within that
/// many \p Bytes of it.
static bool beginsWithin(const ByteAccess &Later, const ByteAccess &First,
                         uintptr_t Bytes) {
  return Later.Space == First.Space && Later.Begin - First.Begin < Bytes;
}

Aliasing::Aliasing(llvm::ArrayRef<ByteAccess> Accesses)
    : Accesses(Accesses), Anchors(Accesses.size()) {
  std::vector<uint32_t> Order(Accesses.size());
  std::iota(Order.begin(), Order.end(), 0);
  llvm::sort(Order, [&](uint32_t A, uint32_t B) {
    return beginsBefore(Accesses[A], Accesses[B]);
  });
  for (const uint32_t Index : Order) {
    if (Clusters.empty() ||
        !beginsWithin(Accesses[Index], Accesses[Clusters.back().First],
                      Clusters.back().Bytes))
      Clusters.push_back({Index, 0});
    auto &[First, Bytes] = Clusters.back();
    Bytes = std::max(Bytes, Accesses[Index].End - Accesses[First].Begin);
    Anchors[Index] = First;
  }
}

bool Aliasing::holdsFor(llvm::ArrayRef<ByteAccess> Others) {
  if (Others.size() != Accesses.size())
    return false;
  for (size_t I = 0; I < Others.size(); ++I) {
    const ByteAccess &Old = Accesses[I], &Anchor = Others[Anchors[I]];
    const uintptr_t Shift = Anchor.Begin - Accesses[Anchors[I]].Begin;
    if (!(Others[I] == ByteAccess{Anchor.Space, Old.Begin + Shift,
                                  Old.End + Shift, Old.IsWrite}))
      return false;
  }
  llvm::sort(Clusters, [&](const Cluster &A, const Cluster &B) {
    return beginsBefore(Others[A.First], Others[B.First]);
  });
  return std::adjacent_find(Clusters.begin(), Clusters.end(),
                            [&](const Cluster &A, const Cluster &B) {
                              return beginsWithin(Others[B.First],
                                                  Others[A.First], A.Bytes);
                            }) == Clusters.end();
}

} // namespace streamexecutor::detail
