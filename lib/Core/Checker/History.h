//===- History.h - The recent accesses to some memory -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_CHECKER_HISTORY_H
#define STREAMEXECUTOR_LIB_CORE_CHECKER_HISTORY_H

#include "Core/Checker/ByteBox.h"
#include "Core/Checker/Findings.h"

namespace streamexecutor::detail {

enum class AccessMode : uint8_t {
  Read,
  /// It is not const, and the code does not show whether it is written.
  MayWrite,
  /// The same, but the signature marks it out as the kernel's output.
  LikelyWrite,
  Write
};

struct PastAccess {
  ByteBox Bytes;
  AccessMode Mode;
  Step At;
  Place By;
};

/// An earlier access that nothing orders with a new one.
struct Conflict {
  PastAccess Earlier;
  std::shared_ptr<Strand> On;
  ByteRun Shared;
};

/// Its size is bounded. What it forgets can hide a race, but never invents one.
class History {
public:
  /// An earlier access precedes all later ones once it has reached \p Enough.
  explicit History(HostMarks::Stage Enough) : Enough(Enough) {}

  /// Notes a use, of no particular bytes, by the command at \p Now.
  void addUse(const Moment &Now) { enter(Now); }

  /// Notes an access by that command, and appends to \p Found the latest that
  /// it conflicts with on each other stream.
  void add(const Moment &Now, const PastAccess &New,
           llvm::SmallVectorImpl<Conflict> &Found);

  /// Calls \p Visit on the Moment of each stream's latest use.
  template <typename F> void forEachLatestUse(F Visit) const {
    for (const Lane &Each : Lanes)
      Visit(Each.LatestUse);
  }

  /// Whether work that may be unfinished may write any of \p Bytes.
  bool hasPendingWrite(const ByteBox &Bytes) const;

  /// Drops the accesses to \p Bytes, which are to hold something else.
  void forget(const ByteBox &Bytes);

private:
  static constexpr size_t MaxLanes = 256, MaxAccessesInLane = 512;

  /// What one stream has done.
  struct Lane {
    void append(const PastAccess &New, Step Passed);
    void compact(Step Passed);

    Moment LatestUse;
    /// The oldest is first.
    llvm::SmallVector<PastAccess, 1> Accesses;
    /// It spans them all.
    ByteBox Hull = {UINTPTR_MAX, 0};
  };

  Lane &enter(const Moment &Now);

  const HostMarks::Stage Enough;
  llvm::SmallVector<Lane, 1> Lanes;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_CHECKER_HISTORY_H
