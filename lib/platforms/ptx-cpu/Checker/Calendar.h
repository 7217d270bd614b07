//===- Calendar.h - Which thread made an access -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_CALENDAR_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_CALENDAR_H

#include "platforms/ptx-cpu/Checker/Site.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"

namespace streamexecutor::ptxcpu {

/// A thread of a grid.
struct GridThread {
  uint64_t Cluster;
  /// As in a PastAccess.
  uint32_t Thread;
};

/// Hands out a launch's ticks, each to one cluster, so that a PastAccess need
/// not name the cluster.
class Calendar {
public:
  /// It has the ticks that lie strictly between the two.
  Calendar(Tick After, Tick Before) : Latest(After), Last(Before - 1) {}

  Tick tick(uint64_t Cluster) {
    if (isExhausted())
      return Latest;
    ++Latest;
    if (Turns.empty() || Turns.back().Cluster != Cluster)
      Turns.push_back({Latest, Cluster});
    return Latest;
  }

  /// From then on, ticks order nothing.
  bool isExhausted() const { return Latest == Last; }

  /// Since when all ticks have gone to the cluster that got the latest.
  Tick getStartOfTurn() const { return Turns.back().First; }

  uint64_t getCluster(Tick When) const {
    return llvm::partition_point(
               Turns, [&](const Turn &T) { return T.First <= When; })[-1]
        .Cluster;
  }

  /// The number of what \p Thread delivers to the mbarrier at an offset in the
  /// cluster's shared memory. When numbers run out they are used again, which
  /// can hide a race but not invent one.
  uint32_t getDelivery(uint32_t Thread, uint32_t Barrier) {
    const auto [Known, IsNew] = Deliveries.try_emplace(
        {Thread, Barrier}, Deliveries.size() & PastAccess::ThreadMask);
    if (IsNew && Known->second == Senders.size())
      Senders.push_back(Thread);
    return Known->second;
  }

  GridThread getThread(PastAccess Past, const AccessSite &Site) const {
    return {getCluster(Past.When), Site.By == Agent::Delivery
                                       ? Senders[Past.getThread()]
                                       : Past.getThread()};
  }

private:
  struct Turn {
    Tick First;
    uint64_t Cluster;
  };

  Tick Latest, Last;
  std::vector<Turn> Turns;
  llvm::DenseMap<std::pair<uint32_t, uint32_t>, uint32_t> Deliveries;
  std::vector<uint32_t> Senders;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_CALENDAR_H
