//===- Order.h - Which commands precede which -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// One command precedes another if they are on one stream, if the later one's
/// vector clock has reached the earlier, or if the host waited for the earlier
/// before it queued the later. The host has one clock for all its threads: a
/// wait that has returned does precede whatever any of them queues afterwards.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_CHECKER_ORDER_H
#define STREAMEXECUTOR_LIB_CORE_CHECKER_ORDER_H

#include "Core/Base/Mutex.h"

#include "llvm/ADT/SmallVector.h"

#include <algorithm>
#include <memory>

namespace streamexecutor::detail {

/// It guards the state in this folder, unless a member says otherwise. It has
/// no destructor to run, so static objects may queue work at exit.
inline RankedLock<LockRank::Checker> CheckerMutex;

/// Numbers the commands of the whole process, from 1.
using Step = uint64_t;
inline Step LatestStep = 0;

/// How far the host is known to have got past a stream, or past all those of a
/// device. Each stage implies the ones before it.
struct HostMarks {
  enum Stage {
    /// A library's own poll has found the work done. That depends on timing, so
    /// it only excuses the reuse of memory that the runtime does not own.
    Polled,
    /// The host may have waited, in a way that the runtime cannot see. No race
    /// with later work can be proved.
    Settled,
    /// The program has waited, so the work's findings are due.
    Waited
  };

  void raise(Stage UpTo, Step Last) {
    for (int Each = Polled; Each <= UpTo; ++Each)
      Steps[Each] = std::max(Steps[Each], Last);
  }

  Step Steps[Waited + 1] = {};
};

/// A stream as the vector clocks know it. It outlives the stream for as long as
/// anything names its work.
struct Strand {
  Strand(uint64_t Id, std::shared_ptr<HostMarks> OfDevice)
      : Id(Id), OfDevice(std::move(OfDevice)) {}

  /// The latest step that has reached \p Stage.
  Step get(HostMarks::Stage Stage) const {
    return std::max(Own.Steps[Stage], OfDevice->Steps[Stage]);
  }

  /// The stream's number, as in a trace, or zero for a synchronous copy.
  const uint64_t Id;
  const std::shared_ptr<HostMarks> OfDevice;
  HostMarks Own;
};

/// A point in a stream's work, with all that it follows on other streams.
class Moment {
public:
  /// The latest step of \p Other that this follows on the device, or zero.
  Step getFollowed(const Strand &Other) const;

  /// Has this follow \p Earlier too.
  void follow(const Moment &Earlier);

  /// Says that the host has got past this, and so past all that it follows.
  void mark(HostMarks::Stage Stage) const;

  /// An assignment that counts no reference if it need not.
  void moveTo(const Moment &Later) {
    assert(On == Later.On);
    At = Later.At;
    if (Follows != Later.Follows)
      Follows = Later.Follows;
  }

  /// Null for a moment that follows nothing, or only other moments.
  std::shared_ptr<Strand> On;
  Step At = 0;

private:
  struct Entry {
    std::shared_ptr<Strand> On;
    Step Last;
  };
  /// A vector clock, sorted by the streams' numbers. What the host has waited
  /// for is left out.
  using Clock = llvm::SmallVector<Entry, 2>;

  /// Past this, a clock's oldest entries count as settled, and are dropped.
  static constexpr size_t MaxEntries = 256;

  /// It changes only at a wait, so the moments between two waits share it.
  std::shared_ptr<const Clock> Follows;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_CHECKER_ORDER_H
