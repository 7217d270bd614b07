//===- Races.h - Accesses that nothing orders -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_RACES_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_RACES_H

#include "platforms/ptx-cpu/Checker/AddressSpaces.h"

namespace streamexecutor::ptxcpu {

/// Compares each of a cluster's accesses with those before it.
class RaceFinder {
public:
  RaceFinder(LaunchChecker &Launch, const Ordering &Order,
             const AddressSpaces &Spaces)
      : Launch(Launch), Order(Order), Spaces(Spaces) {}

  /// What one warp does at one site, in shared or global memory.
  struct Accesses {
    LaneSet Warp;
    uint32_t Site;
    const MemoryPlace &Place;
    /// Whether a lane writes some bytes with the value that they have. If this
    /// is null, it is taken to.
    llvm::function_ref<bool(unsigned Lane, uint64_t Address, unsigned Bytes)>
        KeepsValue = nullptr;
    /// For an Agent::Delivery, which has one lane.
    uint32_t Delivery = 0;
    /// If not, later accesses are not compared with these.
    bool IsRecorded = true;
  };

  void check(const Accesses &A, llvm::ArrayRef<AccessRun> Runs);

private:
  void judge(const Accesses &A, PastAccess Past, unsigned Lane,
             uint64_t Address, unsigned Bytes);
  bool areBothStrong(const Accesses &A, unsigned Lane,
                     const AccessSite &Earlier, GridThread Maker) const;
  void checkPredecessor(const Accesses &A, AccessRun Run, unsigned Rivals);
  /// \p Past is in \p Of.
  void report(Hazard Kind, const Accesses &A, unsigned Lane, uint64_t Address,
              const LaunchRecord &Of, PastAccess Past, llvm::StringRef Advice);

  LaunchChecker &Launch;
  const Ordering &Order;
  const AddressSpaces &Spaces;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_RACES_H
