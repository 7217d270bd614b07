//===- Meetings.cpp - Where a warp's threads wait for each other ----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The order of blocks alone brings a warp's threads to most of its operations
/// together. A pause is needed only where some may be paused elsewhere, or are
/// parked with the same operation still to come.
///
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Analysis/Analysis.h"
#include "llvm/ADT/StringMap.h"

namespace streamexecutor::ptxcpu {

constexpr uint64_t BarrierBit = 1, YieldBit = 2;

/// Returns whether any is new.
static bool addBits(uint64_t &Set, uint64_t Bits) {
  return Bits & ~std::exchange(Set, Set | Bits);
}

void Analysis::findPausesAhead() {
  // Spellings that share a bit cost only pauses that are not needed.
  llvm::StringMap<uint64_t> BitOf;
  for (unsigned Index = 0; Index < P.Blocks.size(); ++Index) {
    const Block &B = P.Blocks[Index];
    MeetingInfo &Here = Meetings[Index];
    if (B.Stop == Pause::Converge)
      Here.Ahead = BitOf.try_emplace(B.Text, uint64_t(4) << BitOf.size() % 62)
                       .first->second;
    else if (B.Stop != Pause::None)
      Here.Ahead = B.Stop == Pause::Barrier ? BarrierBit : YieldBit;
    // All lanes come to the very same aligned operation. Only the callers of a
    // subroutine may overtake each other on their way there.
    if (B.Stop == Pause::Barrier ||
        (B.Stop == Pause::Converge &&
         (P.HasSubroutines ||
          !(P.getOperationAfter(Index).Meaning->Flags & Opcode::Aligned))))
      Here.Own = Here.Ahead;
  }
  do {
    HasChanged = false;
    for (size_t Index = P.Blocks.size(); Index--;)
      if (P.Blocks[Index].Stop != Pause::Barrier)
        for (const unsigned Successor : P.Blocks[Index].Successors)
          HasChanged |=
              addBits(Meetings[Index].Ahead, Meetings[Successor].Ahead);
  } while (HasChanged);
}

bool Analysis::isWholeWarp(const Operand &Members) const {
  return Members.Kind == Operand::Register
             ? Registers[Members.Index].IsAllOnes && !Members.Bits
             : Members.Kind == Operand::Integer &&
                   uint32_t(Members.Bits) == UINT32_MAX;
}

Pause Analysis::getPause(unsigned Index) const {
  const MeetingInfo &Here = Meetings[Index];
  const Pause Why = P.Blocks[Index].Stop;
  return Why != Pause::Converge || Here.IsApart || (Here.Own & Here.Awaited)
             ? Why
             : Pause::None;
}

bool Analysis::isScattered(unsigned Index) const {
  for (const unsigned Parked : Frontiers[Index])
    if (Meetings[Parked].Ahead)
      return true;
  return Meetings[Index].IsApart;
}

void Analysis::findMeetings(unsigned Index) {
  const Block &B = P.Blocks[Index];
  MeetingInfo &Here = Meetings[Index];
  auto SetApart = [&](unsigned Other) {
    HasChanged |= !std::exchange(Meetings[Other].IsApart, true);
  };
  for (const unsigned Parked : Frontiers[Index])
    if (Meetings[Parked].Ahead & Here.Own) {
      HasChanged |= addBits(Here.Awaited, Here.Own);
      HasChanged |= addBits(Meetings[Parked].Awaited, Here.Own);
    }
  // The scheduler must see threads that wait for others who wait elsewhere.
  if (V.IsChecked && P.isWarpBarrier(Index) && isScattered(Index))
    HasChanged |= addBits(Here.Awaited, Here.Own);

  const Pause Why = getPause(Index);
  bool LeavesApart = Here.IsApart;
  if (Why != Pause::None) {
    for (const unsigned Parked : Frontiers[Index])
      SetApart(Parked);
    // Threads that meet from two places also go on in two.
    const bool Gathers = Why == Pause::Barrier ||
                         (Why == Pause::Converge && isWholeWarp(B.Condition));
    LeavesApart = (Here.Own & Here.Awaited) || (!Gathers && isScattered(Index));
  }
  for (const unsigned Successor : B.Successors) {
    if (LeavesApart)
      SetApart(Successor);
    if (Why != Pause::Barrier)
      HasChanged |= addBits(Meetings[Successor].Awaited, Here.Awaited);
  }
}

void Analysis::findMissingLanes() {
  std::vector<unsigned> Work(P.Entries.begin() + V.IsFull, P.Entries.end());
  for (unsigned Index = 0; Index < P.Blocks.size(); ++Index) {
    const Block &B = P.Blocks[Index];
    if (Meetings[Index].IsApart)
      Work.push_back(Index);
    if (Frontiers[Index].empty() ||
        (!B.Successors.empty() && getPause(Index) == Pause::None))
      continue;
    // Lanes that exit or pause here leave the parked ones behind.
    llvm::append_range(Work, B.Successors);
    for (const unsigned Parked : Frontiers[Index])
      Work.push_back(Parked);
  }
  while (!Work.empty()) {
    const unsigned Index = Work.back();
    Work.pop_back();
    if (!std::exchange(Meetings[Index].LacksLanes, true))
      llvm::append_range(Work, P.Blocks[Index].Successors);
  }
}

} // namespace streamexecutor::ptxcpu
