//===- History.cpp - The recent accesses to some memory -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Checker/History.h"

#include "llvm/ADT/STLExtras.h"

namespace streamexecutor::detail {

/// Two that only may write are as likely to be two readers.
static bool areInConflict(AccessMode A, AccessMode B) {
  return A != B || A >= AccessMode::LikelyWrite;
}

/// Whether all that races with \p Old races with \p New, which follows it.
static bool supersedes(const PastAccess &New, const PastAccess &Old) {
  return (New.Mode == Old.Mode || New.Mode >= AccessMode::LikelyWrite) &&
         New.Bytes.covers(Old.Bytes);
}

void History::Lane::compact(Step Passed) {
  llvm::erase_if(Accesses, [&](const PastAccess &A) { return A.At <= Passed; });
  llvm::sort(Accesses, [](const PastAccess &A, const PastAccess &B) {
    return std::tuple(A.Bytes.getKey(), A.Mode, B.At) <
           std::tuple(B.Bytes.getKey(), B.Mode, A.At);
  });
  Accesses.erase(std::unique(Accesses.begin(), Accesses.end(),
                             [](const PastAccess &A, const PastAccess &B) {
                               return A.Mode == B.Mode &&
                                      A.Bytes.getKey() == B.Bytes.getKey();
                             }),
                 Accesses.end());
  llvm::sort(Accesses, [](const PastAccess &A, const PastAccess &B) {
    return std::tuple(A.At, A.Bytes.getKey(), A.Mode) <
           std::tuple(B.At, B.Bytes.getKey(), B.Mode);
  });
  if (Accesses.size() > MaxAccessesInLane / 2)
    Accesses.erase(Accesses.begin(), Accesses.end() - MaxAccessesInLane / 2);
}

void History::Lane::append(const PastAccess &New, Step Passed) {
  if (!Accesses.empty() && Accesses.back().At <= Passed) {
    Accesses.clear();
    Hull = New.Bytes;
  }
  Hull = {std::min(Hull.Begin, New.Bytes.Begin),
          std::max(Hull.End, New.Bytes.End)};

  // A loop repeats its last few accesses. Longer cycles are left to compact().
  constexpr size_t Recent = 4;
  Accesses.erase(
      std::remove_if(
          Accesses.end() - std::min(Accesses.size(), Recent), Accesses.end(),
          [&](const PastAccess &Old) { return supersedes(New, Old); }),
      Accesses.end());
  if (Accesses.size() == MaxAccessesInLane)
    compact(Passed);
  Accesses.push_back(New);
}

History::Lane &History::enter(const Moment &Now) {
  for (Lane &Each : Lanes)
    if (Each.LatestUse.On == Now.On) {
      Each.LatestUse.moveTo(Now);
      return Each;
    }

  llvm::erase_if(Lanes, [](const Lane &Each) {
    return Each.LatestUse.At <= Each.LatestUse.On->get(HostMarks::Waited);
  });
  if (Lanes.size() == MaxLanes) {
    auto *Oldest = std::min_element(Lanes.begin(), Lanes.end(),
                                    [](const Lane &A, const Lane &B) {
                                      return A.LatestUse.At < B.LatestUse.At;
                                    });
    // A wait for the buffer would no longer be seen to cover it.
    Oldest->LatestUse.mark(HostMarks::Settled);
    Lanes.erase(Oldest);
  }
  Lanes.emplace_back().LatestUse = Now;
  return Lanes.back();
}

void History::add(const Moment &Now, const PastAccess &New,
                  llvm::SmallVectorImpl<Conflict> &Found) {
  Lane &Mine = enter(Now);
  for (const Lane &Other : Lanes) {
    if (&Other == &Mine || !Other.Hull.spansAnyOf(New.Bytes))
      continue;
    const std::shared_ptr<Strand> &On = Other.LatestUse.On;
    const Step Ordered = std::max(On->get(Enough), Now.getFollowed(*On));
    for (const PastAccess &Old : llvm::reverse(Other.Accesses)) {
      if (Old.At <= Ordered)
        break;
      if (!areInConflict(Old.Mode, New.Mode) ||
          !Old.Bytes.spansAnyOf(New.Bytes))
        continue;
      if (const auto Shared = Old.Bytes.findOverlap(New.Bytes)) {
        Found.push_back({Old, On, *Shared});
        break;
      }
    }
  }
  Mine.append(New, Now.On->get(Enough));
}

bool History::hasPendingWrite(const ByteBox &Bytes) const {
  return llvm::any_of(Lanes, [&](const Lane &Each) {
    const Step Passed = Each.LatestUse.On->get(HostMarks::Waited);
    return llvm::any_of(Each.Accesses, [&](const PastAccess &Old) {
      return Old.At > Passed && Old.Mode != AccessMode::Read &&
             Old.Bytes.spansAnyOf(Bytes);
    });
  });
}

void History::forget(const ByteBox &Bytes) {
  for (Lane &Each : Lanes)
    llvm::erase_if(Each.Accesses, [&](const PastAccess &Old) {
      return Old.Bytes.spansAnyOf(Bytes);
    });
}

} // namespace streamexecutor::detail
