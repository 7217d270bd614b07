//===- BlockHeapTest.cpp - Splitting and merging blocks -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Memory/BlockHeap.h"

#include <gtest/gtest.h>
#include <map>
#include <random>

namespace streamexecutor::detail {
namespace {

TEST(BlockHeap, RoundsUpByLittle) {
  for (size_t Bytes = 1; Bytes < size_t(1) << 61; Bytes += Bytes / 7 + 1) {
    const size_t Rounded = BlockHeap::roundUp(Bytes);
    ASSERT_GE(Rounded, Bytes);
    ASSERT_LE(Rounded, Bytes + Bytes / 32 + BlockHeap::Unit);
    ASSERT_EQ(BlockHeap::roundUp(Rounded), Rounded);
  }
}

TEST(BlockHeap, BlocksNeverOverlapAndMergeAgain) {
  BlockHeap Heap;
  BlockHeap::Segment Segment;
  Segment.Bytes = size_t(64) << 20;
  const BlockHeap::Block &First = Heap.addSegment(Segment);
  std::mt19937 Random(1);
  std::map<size_t, BlockHeap::Block *> Live;
  for (int Step = 0; Step < 20000; ++Step) {
    const size_t Bytes =
        BlockHeap::roundUp(1 + Random() % (size_t(1) << Random() % 22));
    BlockHeap::Block *Found = Random() % 3 ? Heap.find(Bytes) : nullptr;
    if (!Found) {
      if (const auto Victim = Live.lower_bound(Random() % Segment.Bytes);
          Victim != Live.end())
        Heap.give(*Live.extract(Victim).mapped(), 0, 0);
      continue;
    }
    ASSERT_GE(Found->Bytes, Bytes);
    Heap.take(*Found, Bytes);
    const auto [At, IsNew] = Live.emplace(Found->Offset, Found);
    ASSERT_TRUE(IsNew);
    ASSERT_LE(Found->Offset + Bytes, std::next(At) == Live.end()
                                         ? Segment.Bytes
                                         : std::next(At)->first);
    ASSERT_GE(Found->Offset,
              At == Live.begin()
                  ? 0
                  : std::prev(At)->first + std::prev(At)->second->Bytes);
  }
  for (const auto &[Offset, Block] : Live)
    Heap.give(*Block, 0, 0);
  EXPECT_TRUE(First.isWholeSegment());
  EXPECT_EQ(Heap.find(Segment.Bytes), &First);
}

TEST(BlockHeap, OnlyBytesThatWereInUseAreBusy) {
  constexpr size_t Unit = BlockHeap::Unit;
  BlockHeap Heap;
  BlockHeap::Segment Segment = {4 * Unit};
  BlockHeap::Block &First = Heap.addSegment(Segment);
  EXPECT_EQ(Heap.take(First, Unit), 0U);
  BlockHeap::Block &Second = *Heap.find(Unit);
  EXPECT_EQ(Heap.take(Second, Unit), 0U);
  Heap.give(First, /*Until=*/3, /*Passed=*/0);
  Heap.give(Second, /*Until=*/7, /*Passed=*/3);
  for (const uint64_t Until : {0, 7, 0, 0})
    EXPECT_EQ(Heap.take(*Heap.find(Unit), Unit), Until);
}

} // namespace
} // namespace streamexecutor::detail
