//===- Races.h - Accesses that nothing orders -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_RACES_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_RACES_H

#include "platforms/ptx-cpu/Checker/AddressSpaces.h"
#include "llvm/ADT/MapVector.h"

namespace streamexecutor::ptxcpu {

/// Compares each of a cluster's accesses with those before it.
///
/// For a tensor that is smaller than its block, Triton has all threads load,
/// and only some store. The loads of the rest may race, to no effect. So within
/// a cluster, a race of a load from global memory is *held* until the cluster
/// ends, and dropped if the thread has run nothing that could use the value.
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

  void start(size_t BlockCount, size_t WarpCount);
  void check(const Accesses &A, llvm::ArrayRef<AccessRun> Runs);
  /// The lanes run block \p Index of the program.
  void noteVisit(LaneSet Lanes, unsigned Index) {
    getVisitors(Lanes, Index) |= Lanes.Mask;
  }
  /// Reports the races that were held, and count.
  void finish();

private:
  struct HeldRace {
    /// The two accesses, as for report(). Either may be the load.
    LaneSet Warp;
    uint32_t Site, Lane;
    Region Within;
    uint64_t Address;
    PastAccess Past;
    llvm::StringRef Advice;
  };

  uint32_t &getVisitors(LaneSet Lanes, unsigned Index) {
    return Visitors[(Lanes.getRank() * WarpsPerBlock + Lanes.getWarp()) *
                        ProgramBlocks +
                    Index];
  }
  /// Whether the thread that made \p Load may have used what it read.
  bool mayBeUsed(PastAccess Load, bool IsWriteLaterInWarp);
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

  size_t WarpsPerBlock = 0, ProgramBlocks = 0;
  /// For each warp and block of the program, the lanes that have run it.
  std::vector<uint32_t> Visitors;
  /// By the PastAccess::Who of the load, and the site of the write.
  llvm::MapVector<std::pair<uint32_t, uint32_t>, HeldRace> Held;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_RACES_H
