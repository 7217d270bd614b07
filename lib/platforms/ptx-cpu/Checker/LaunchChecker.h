//===- LaunchChecker.h - What the clusters of a launch share ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_LAUNCHCHECKER_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_LAUNCHCHECKER_H

#include "platforms/ptx-cpu/Checker/History.h"
#include "platforms/ptx-cpu/Checker/LoadUses.h"

namespace streamexecutor::ptxcpu {

/// What a launch has done to global memory. It outlives the launch and its
/// module for as long as a programmatic launch may follow.
struct LaunchRecord {
  /// Null until the launch runs.
  std::unique_ptr<LaunchNames> Names;
  Calendar Ticks;
  History Accesses;
};

/// What the checker learns of a launch as it is queued.
struct CheckRequest {
  Heap &Memory;
  /// From Heap::getNow().
  uint64_t QueuedAt;
  FindingSink Sink;
  /// One for each parameter, or none.
  std::vector<SE_CheckedArgument> Arguments;
  std::shared_ptr<LaunchRecord> Record;
  /// The launch that this one may overlap, or null.
  std::shared_ptr<const LaunchRecord> Predecessor;
  /// Whether an access out of bounds loses the device, as in the checked mode.
  bool IsStrict;
  /// Whether a later launch may overlap this one, and need all that it reads.
  bool MayBeOverlapped;
};

/// One thread of the host runs all of a checked launch, so that it finds the
/// same each time. Nothing here needs a lock.
struct LaunchChecker {
  LaunchChecker(const CheckPlan &Plan, const CheckRequest &Request,
                const BlockState &Common)
      : Plan(Plan), Request(Request), Record(*Request.Record),
        Sites(Plan.getSites()->Sites),
        Names(*(Record.Names =
                    std::make_unique<LaunchNames>(Plan.getSites(), Common))),
        Found(Names, Request.Sink),
        Bounds(Request.Memory, Request.QueuedAt, Plan.getProgram(),
               Plan.getProvenance(), Common.Parameters, Request.Arguments),
        Uses(Plan) {
    if (Plan.isPlain() || Request.MayBeOverlapped)
      return;
    llvm::SmallVector<unsigned> Written;
    for (const Watch &X : Plan.getWatches())
      if (X.MayWriteGlobal &&
          (X.Where == ptx::Space::Generic || X.Where == ptx::Space::Global))
        Written.push_back(X.Pointer);
    Bounds.findOnlyRead(Written);
  }

  void finish() {
    if (Record.Ticks.isExhausted())
      Found.reportLimit("its threads synchronize over 2^32 times");
    if (Record.Accesses.isFull() || SharedAccesses.isFull())
      Found.reportLimit("there is too little memory");
  }

  const CheckPlan &Plan;
  const CheckRequest &Request;
  LaunchRecord &Record;
  const llvm::ArrayRef<AccessSite> Sites;
  const LaunchNames &Names;
  Findings Found;
  PointerBounds Bounds;
  LoadUses Uses;
  History SharedAccesses;
  /// Those in global memory, by their addresses.
  llvm::DenseMap<uint64_t, Signal> Signals;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_LAUNCHCHECKER_H
