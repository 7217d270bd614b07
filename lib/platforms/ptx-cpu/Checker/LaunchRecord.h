//===- LaunchRecord.h - What a launch has accessed --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_LAUNCHRECORD_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_LAUNCHRECORD_H

#include "platforms/ptx-cpu/Checker/Findings.h"
#include "platforms/ptx-cpu/Checker/History.h"

namespace streamexecutor::ptxcpu {

/// What a launch has done to global memory. It outlives the launch and its
/// module for as long as a programmatic launch may follow.
class LaunchRecord {
public:
  /// What one thread of the host writes to.
  struct alignas(64) Part {
    Calendar Ticks;
    History Accesses;
  };

  /// Forgets all accesses, and makes a part for each of \p Threads.
  void start(unsigned Threads) {
    const auto Pages = std::make_shared<History::Directory>(Threads);
    TicksPerPart = UINT32_MAX / Threads;
    Parts.clear();
    Parts.reserve(Threads);
    for (Tick I = 0; I < Threads; ++I)
      Parts.push_back(
          {{I * TicksPerPart, (I + 1) * TicksPerPart}, History(Pages)});
  }
  Part &getPart(unsigned Thread) { return Parts[Thread]; }

  /// As History::list(), but it leaves out reads unless HasAllReads.
  void list(AccessRun Run, unsigned Kinds, History::Suspect Report) const {
    if (!Parts.empty())
      Parts[0].Accesses.list(Run, HasAllReads ? Kinds : Kinds & WriteKinds,
                             Report);
  }
  GridThread getThread(PastAccess Past, const AccessSite &Site) const {
    return Parts[Past.When / TicksPerPart].Ticks.getThread(Past, Site);
  }

  /// Null until the launch runs.
  std::unique_ptr<LaunchNames> Names;
  /// Whether a later launch is expected to overlap this one. If not, some reads
  /// are not recorded, and others in no fixed order.
  bool HasAllReads = false;

private:
  std::vector<Part> Parts;
  Tick TicksPerPart = 0;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_LAUNCHRECORD_H
