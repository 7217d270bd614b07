//===- LaunchChecker.h - What the clusters of a launch share ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_LAUNCHCHECKER_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_LAUNCHCHECKER_H

#include "platforms/ptx-cpu/Checker/LaunchRecord.h"
#include "platforms/ptx-cpu/Checker/Leaks.h"
#include "platforms/ptx-cpu/Checker/LoadUses.h"
#include "platforms/ptx-cpu/Checker/Speculation.h"

namespace streamexecutor::ptxcpu {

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
};

/// What one thread of the host knows of a launch.
struct LaunchChecker {
  /// With no \p Guess, the thread runs all of the launch.
  LaunchChecker(const CheckPlan &Plan, const CheckRequest &Request,
                const BlockState &Common, unsigned Thread = 0,
                Speculation *Guess = nullptr)
      : Plan(Plan), Request(Request), Record(*Request.Record), Guess(Guess),
        Ticks(Request.Record->getPart(Thread).Ticks),
        GlobalAccesses(Request.Record->getPart(Thread).Accesses),
        Sites(Plan.getSites()->Sites), Names(*Record.Names),
        Found(Names, Guess ? Guess->getSink() : Request.Sink),
        Bounds(Request.Memory, Request.QueuedAt, Plan.getProgram(),
               Plan.getProvenance(), Common.Parameters, Request.Arguments),
        Uses(Plan) {
    if (Plan.isPlain() || Record.HasAllReads)
      return;
    llvm::SmallVector<unsigned> Written;
    for (const Watch &X : Plan.getWatches())
      if (X.MayWriteGlobal &&
          (X.Where == ptx::Space::Generic || X.Where == ptx::Space::Global))
        Written.push_back(X.Pointer);
    Bounds.findOnlyRead(Written);
  }

  /// These do nothing, and give false, for a launch that runs in order.
  void abandon() {
    if (Guess)
      Guess->abandon();
  }
  bool isAbandoned() const { return Guess && Guess->isAbandoned(); }

  void finish() {
    if (Ticks.isExhausted())
      Found.reportLimit("its threads synchronize over 2^32 times");
    if (GlobalAccesses.isFull() || SharedAccesses.isFull())
      Found.reportLimit("there is too little memory");
  }

  const CheckPlan &Plan;
  const CheckRequest &Request;
  const LaunchRecord &Record;
  Speculation *const Guess;
  Calendar &Ticks;
  History &GlobalAccesses;
  const llvm::ArrayRef<AccessSite> Sites;
  const LaunchNames &Names;
  Findings Found;
  PointerBounds Bounds;
  LoadUses Uses;
  LeakFinder Leaks;
  History SharedAccesses;
  /// Those in global memory, by their addresses.
  llvm::DenseMap<uint64_t, Signal> Signals;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_LAUNCHCHECKER_H
