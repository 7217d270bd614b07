//===- Analysis.h - Which values differ from lane to lane -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The threads of a warp are the lanes of vectors. When they part, the warp
/// runs the earliest block that any is at, and the others stay parked at
/// theirs: the running block's frontier (Diamos and others, 2011). Writing a
/// register harms a parked thread only if the register is live where it is
/// parked. Any other write needs no mask, and may leave the register a scalar.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_ANALYSIS_ANALYSIS_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_ANALYSIS_ANALYSIS_H

#include "platforms/ptx-cpu/Analysis/Liveness.h"
#include "platforms/ptx-cpu/IR/Program.h"

#include <optional>

namespace streamexecutor::ptxcpu {

/// What a kernel's code is specialized for.
struct Variant {
  /// The lanes that run at once. Only a kernel that knows of warps needs 32.
  unsigned Width = 32;
  /// Whether the lanes always lie in one row of the block.
  bool IsInRows = true;
  bool IsChecked = false;
  /// Whether every warp starts with all its lanes.
  bool IsFull = false;

  friend bool operator<(const Variant &A, const Variant &B) {
    return std::tie(A.Width, A.IsInRows, A.IsChecked, A.IsFull) <
           std::tie(B.Width, B.IsInRows, B.IsChecked, B.IsFull);
  }
};

/// If set, lane N's value is lane 0's plus N times this, and only lane 0's is
/// kept.
using Stride = std::optional<int64_t>;

class Analysis : public Liveness {
public:
  Analysis(const Program &P, const Variant &V);

  Stride getStride(const Operand &O) const;
  Stride getStride(unsigned Register) const { return Registers[Register].Step; }
  /// For a vector that comes of widening an index, the stride that it has
  /// unless the index wraps within the warp.
  Stride getLikelyStride(unsigned Register) const {
    return Registers[Register].LikelyStep;
  }
  /// Whether \p I widens its first operand.
  static bool widens(const Instruction &I);
  bool needsMask(unsigned Register, unsigned InBlock) const;
  /// Whether any NaN in the register stands for the canonical one. Making it so
  /// is put off until its bits are looked at.
  bool isLoose(unsigned Register) const { return Registers[Register].IsLoose; }

  const IndexSet &getFrontier(unsigned Index) const { return Frontiers[Index]; }
  /// The registers that may have been written since the threads last resumed.
  const IndexSet &getDirty(unsigned Index) const { return Dirty[Index]; }

  /// Whether all lanes are active whenever the block runs.
  bool isFull(unsigned Index) const {
    return !Meetings[Index].LacksLanes && Frontiers[Index].empty();
  }

  /// None for a pause that is not needed.
  Pause getPause(unsigned Index) const;
  /// Whether a warp's threads may come to a pause apart.
  bool isScattered(unsigned Index) const;

private:
  struct RegisterInfo {
    Stride Step = 0;
    bool HasStep = false;
    Stride LikelyStep;
    unsigned DefCount = 0;
    /// Whether it only ever holds a mask of all lanes.
    bool IsAllOnes = false;
    /// Whether each thread has only ever one value in it.
    bool IsInvariant = false;
    bool IsLoose = true;
  };

  /// Each set has a bit for barriers, and one for each spelling of a warp's
  /// operation.
  struct MeetingInfo {
    /// What the block pauses for.
    uint64_t Own = 0;
    /// What can be reached from it with no barrier between.
    uint64_t Ahead = 0;
    /// What threads in another place may be waiting at.
    uint64_t Awaited = 0;
    /// Whether some of the warp's threads may be paused while it runs.
    bool IsApart = false;
    /// Whether some may be neither at it nor parked.
    bool LacksLanes = false;
  };

  void findInvariants();
  void findLooseRegisters();
  void findDirtyRegisters();
  void findLikelyStrides();
  void visit(unsigned Index);
  void passFrontier(unsigned From, llvm::ArrayRef<unsigned> Targets);
  void join(unsigned Register, Stride Step);
  Stride getResultStride(const Instruction &I, unsigned InBlock) const;
  Stride getAffineStride(const Instruction &I, bool MustBeSure) const;

  /// \name Meetings.cpp
  /// @{
  void findPausesAhead();
  void findMeetings(unsigned Index);
  void findMissingLanes();
  bool isWholeWarp(const Operand &Members) const;
  /// @}

  const Program &P;
  const Variant V;
  std::vector<RegisterInfo> Registers;
  std::vector<IndexSet> Frontiers, Dirty;
  std::vector<MeetingInfo> Meetings;
  /// The registers that some function may read before it writes them.
  IndexSet Unset;
  bool HasChanged = false;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_ANALYSIS_ANALYSIS_H
