//===- BlockHeap.h - Carving segments into blocks ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A two-level segregated fit allocator (Masmano and others, 2004), which
/// finds, splits and merges blocks in constant time. Its records lie on the
/// host, since the memory that they describe does not.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_MEMORY_BLOCKHEAP_H
#define STREAMEXECUTOR_LIB_CORE_MEMORY_BLOCKHEAP_H

#include "llvm/Support/Allocator.h"

#include <algorithm>
#include <cassert>
#include <utility>

namespace streamexecutor::detail {

class BlockHeap {
public:
  /// Sizes and offsets are multiples of this.
  static constexpr size_t Unit = 256;
  /// The largest request.
  static constexpr uint64_t MaxBytes = uint64_t(1) << 62;

  struct Segment {
    size_t Bytes = 0;
  };

  /// The part of a free block that queued work may still use, and the ticket of
  /// that work. The ticket is zero if there is none.
  struct BusyPart {
    uint64_t Until = 0;
    size_t Begin = 0, End = 0;
  };

  struct Block {
    size_t Offset;
    size_t Bytes;
    Segment *Owner;
    /// Its neighbours in the segment.
    Block *Before, *After;
    /// Its neighbours in its list, if it is free.
    Block *Previous, *Next;
    /// That list's index.
    uint32_t List;
    bool IsFree;
    BusyPart Busy;

    bool isWholeSegment() const { return !Before && !After; }
  };

  /// The size, at most 1/32 larger, that a request is served as.
  static size_t roundUp(size_t Bytes) {
    const size_t Step = Unit << getShift((Bytes + Unit - 1) / Unit);
    return (Bytes + Step - 1) & ~(Step - 1);
  }

  /// The free block that best fits a rounded size, or null.
  Block *find(size_t Bytes) const {
    const uint32_t List = getList(Bytes);
    uint32_t Level = List / ListsPerLevel;
    uint32_t Lists = NonEmptyLists[Level] & (~0U << List % ListsPerLevel);
    if (!Lists) {
      const uint64_t Levels = NonEmptyLevels & (~uint64_t(1) << Level);
      if (!Levels)
        return nullptr;
      Level = __builtin_ctzll(Levels);
      Lists = NonEmptyLists[Level];
    }
    return Heads[Level * ListsPerLevel + __builtin_ctz(Lists)];
  }

  /// Takes the first \p Bytes of a free block, and leaves the rest free.
  /// Returns the ticket of the work that may still use those bytes.
  uint64_t take(Block &B, size_t Bytes) {
    assert(B.IsFree && Bytes <= B.Bytes && Bytes % Unit == 0);
    unlink(B);
    const size_t End = B.Offset + Bytes;
    const uint64_t Until = B.Busy.Begin < End ? B.Busy.Until : 0;
    if (B.Bytes == Bytes)
      return Until;
    Block &Rest = makeBlock(End, B.Bytes - Bytes, B.Owner);
    if (B.Busy.End > End)
      Rest.Busy = {B.Busy.Until, std::max(B.Busy.Begin, End), B.Busy.End};
    Rest.Before = &B;
    if ((Rest.After = B.After))
      Rest.After->Before = &Rest;
    B.After = &Rest;
    B.Bytes = Bytes;
    link(Rest);
    return Until;
  }

  /// Frees a block that work up to \p Until may still use, and returns the one
  /// that it has become part of. Work up to \p Passed is done.
  Block &give(Block &B, uint64_t Until, uint64_t Passed) {
    assert(!B.IsFree && "the block was freed twice");
    B.Busy = {Until, B.Offset, B.Offset + B.Bytes};
    Block *Merged = &B;
    if (B.After && B.After->IsFree) {
      unlink(*B.After);
      absorbNext(B, Passed);
    }
    if (B.Before && B.Before->IsFree) {
      Merged = B.Before;
      unlink(*Merged);
      absorbNext(*Merged, Passed);
    }
    link(*Merged);
    return *Merged;
  }

  /// Returns the segment's first block, which stays its first.
  Block &addSegment(Segment &Added) {
    Block &Whole = makeBlock(0, Added.Bytes, &Added);
    link(Whole);
    return Whole;
  }

  /// Returns the ticket of the work that may still use the segment.
  uint64_t removeSegment(Block &Whole) {
    assert(Whole.IsFree && Whole.isWholeSegment());
    unlink(Whole);
    recycle(Whole);
    return Whole.Busy.Until;
  }

private:
  static constexpr uint32_t ListBits = 5;
  static constexpr uint32_t ListsPerLevel = 1 << ListBits;
  static constexpr uint32_t LevelCount = 52;

  /// The low bits of a size in units that its list does not tell.
  static uint32_t getShift(size_t Units) {
    return 63 - __builtin_clzll(Units | ListsPerLevel) - ListBits;
  }

  static uint32_t getList(size_t Bytes) {
    const uint32_t Shift = getShift(Bytes / Unit);
    return Shift * ListsPerLevel + (Bytes / Unit >> Shift);
  }

  void link(Block &B) {
    B.IsFree = true;
    B.List = getList(B.Bytes);
    B.Previous = nullptr;
    if ((B.Next = std::exchange(Heads[B.List], &B)))
      B.Next->Previous = &B;
    NonEmptyLists[B.List / ListsPerLevel] |= 1U << B.List % ListsPerLevel;
    NonEmptyLevels |= uint64_t(1) << B.List / ListsPerLevel;
  }

  void unlink(Block &B) {
    B.IsFree = false;
    if (B.Next)
      B.Next->Previous = B.Previous;
    (B.Previous ? B.Previous->Next : Heads[B.List]) = B.Next;
    const uint32_t Level = B.List / ListsPerLevel;
    NonEmptyLists[Level] &=
        ~(uint32_t(!Heads[B.List]) << B.List % ListsPerLevel);
    NonEmptyLevels &= ~(uint64_t(!NonEmptyLists[Level]) << Level);
  }

  void absorbNext(Block &B, uint64_t Passed) {
    Block &Gone = *B.After;
    if (B.Busy.Until <= Passed)
      B.Busy = Gone.Busy;
    else if (Gone.Busy.Until > Passed)
      B.Busy = {std::max(B.Busy.Until, Gone.Busy.Until), B.Busy.Begin,
                Gone.Busy.End};
    B.Bytes += Gone.Bytes;
    if ((B.After = Gone.After))
      B.After->Before = &B;
    recycle(Gone);
  }

  Block &makeBlock(size_t Offset, size_t Bytes, Segment *Owner) {
    Block *B =
        Spare ? std::exchange(Spare, Spare->Next) : Records.Allocate<Block>();
    return *new (B) Block{Offset,  Bytes,   Owner, nullptr, nullptr,
                          nullptr, nullptr, 0,     false,   {}};
  }

  void recycle(Block &B) { B.Next = std::exchange(Spare, &B); }

  uint64_t NonEmptyLevels = 0;
  Block *Spare = nullptr;
  uint32_t NonEmptyLists[LevelCount] = {};
  Block *Heads[LevelCount * ListsPerLevel] = {};
  llvm::BumpPtrAllocator Records;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_MEMORY_BLOCKHEAP_H
