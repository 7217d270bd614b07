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

#ifndef STREAMEXECUTOR_LIB_CORE_BLOCKHEAP_H
#define STREAMEXECUTOR_LIB_CORE_BLOCKHEAP_H

#include "streamexecutor/detail/MemoryRange.h"
#include "llvm/Support/Allocator.h"

namespace streamexecutor::detail {

class BlockHeap {
public:
  /// Sizes and offsets are multiples of this.
  static constexpr size_t Unit = 256;
  /// The largest request.
  static constexpr uint64_t MaxBytes = uint64_t(1) << 62;

  struct Block {
    size_t Offset;
    size_t Bytes;
    const MemoryRange *Segment;
    /// Its neighbours in the segment.
    Block *Before, *After;
    /// Its neighbours in its list, if it is free.
    Block *Previous, *Next;
    /// That list's index.
    uint32_t List;
    bool IsFree;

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
  void take(Block &B, size_t Bytes) {
    unlink(B);
    if (B.Bytes == Bytes)
      return;
    Block &Rest = makeBlock(B.Offset + Bytes, B.Bytes - Bytes, B.Segment);
    Rest.Before = &B;
    if ((Rest.After = B.After))
      Rest.After->Before = &Rest;
    B.After = &Rest;
    B.Bytes = Bytes;
    link(Rest);
  }

  /// Frees a block, and returns the one that it has become part of.
  Block &give(Block &B) {
    Block *Merged = &B;
    if (B.After && B.After->IsFree) {
      unlink(*B.After);
      absorbNext(B);
    }
    if (B.Before && B.Before->IsFree) {
      Merged = B.Before;
      unlink(*Merged);
      absorbNext(*Merged);
    }
    link(*Merged);
    return *Merged;
  }

  /// Returns the segment's first block, which stays its first.
  Block &addSegment(const MemoryRange &Segment) {
    Block &Whole = makeBlock(0, Segment.View.Bytes, &Segment);
    link(Whole);
    return Whole;
  }

  /// \p Whole is a free block that is a whole segment.
  void removeSegment(Block &Whole) {
    unlink(Whole);
    recycle(Whole);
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

  void absorbNext(Block &B) {
    Block &Gone = *B.After;
    B.Bytes += Gone.Bytes;
    if ((B.After = Gone.After))
      B.After->Before = &B;
    recycle(Gone);
  }

  Block &makeBlock(size_t Offset, size_t Bytes, const MemoryRange *Segment) {
    Block *B =
        Spare ? std::exchange(Spare, Spare->Next) : Records.Allocate<Block>();
    return *new (B) Block{Offset,  Bytes,   Segment, nullptr, nullptr,
                          nullptr, nullptr, 0,       false};
  }

  void recycle(Block &B) { B.Next = std::exchange(Spare, &B); }

  uint64_t NonEmptyLevels = 0;
  Block *Spare = nullptr;
  uint32_t NonEmptyLists[LevelCount] = {};
  Block *Heads[LevelCount * ListsPerLevel] = {};
  llvm::BumpPtrAllocator Records;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_BLOCKHEAP_H
