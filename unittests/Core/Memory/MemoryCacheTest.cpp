//===- MemoryCacheTest.cpp - What a stream's cache holds ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/ManualDevice.h"

#include <random>

namespace streamexecutor::conformance {
namespace {

using Caching = ManualTest;

TEST_F(Caching, ASmallBlockDoesNotHoldMostOfTheDevice) {
  for (const size_t Small : {size_t(1024), 10 * MiB, 300 * MiB}) {
    EXPECT_OK(S.allocate<char>(600 * MiB));
    const Chars Kept = must(S.allocate<char>(Small));
    EXPECT_OK(Dev.allocateDeviceMemory<char>(600 * MiB));
  }
}

TEST_F(Caching, NorDoManySmallBlocks) {
  std::vector<Chars> Large(12), Small;
  for (Chars &Block : Large)
    Block = must(S.allocate<char>(60 * MiB));
  for (Chars &Block : Large) {
    Block = {};
    Block = must(S.allocate<char>(59 * MiB));
    Small.push_back(must(S.allocate<char>(MiB)));
  }
  Large.clear();
  EXPECT_OK(Dev.allocateDeviceMemory<char>(600 * MiB));
}

TEST_F(Caching, ATinyBlockStaysOutOfLargeSegments) {
  EXPECT_OK(S.allocate<char>(60 * MiB));
  const Chars Sharer = must(S.allocate<char>(50 * MiB));
  EXPECT_EQ(S.getCacheStatistics().PlatformAllocations, 1U);
  const Chars Tiny = must(S.allocate<char>(1));
  EXPECT_EQ(S.getCacheStatistics().BytesHeld, 61 * MiB);
}

TEST_F(Caching, OnlyABlocksOwnPastIsWaitedFor) {
  const Chars Held = must(S.allocate<char>(256));
  for (const size_t Bytes : {256, 255}) {
    Stream Other = makeStream();
    const auto &Waits = Backend.getLane(Bytes == 256 ? 1 : 2).WaitsQueued;
    S.thenFill(must(S.allocate<char>(256)), 0);
    const Chars Reused = must(S.allocate<char>(Bytes)),
                Fresh = must(S.allocate<char>(4096));
    Other.thenFill(Fresh, 0);
    EXPECT_EQ(Waits, 0U);
    Other.thenFill(Reused, 0);
    EXPECT_EQ(Waits, 1U);
  }
}

TEST_F(Caching, TrimmedSegmentLivesUntilItsWorkIsDone) {
  S.thenFill(must(S.allocate<char>(2 * MiB)), 0);
  S.trimCache();
  EXPECT_EQ(S.getCacheStatistics().BytesHeld, 0U);
  EXPECT_EQ(Backend.BytesInUse, 2 * MiB);
  ASSERT_OK(S.blockHostUntilDone());
  EXPECT_EQ(Backend.BytesInUse, 0U);
}

TEST_F(Caching, LiveBlocksNeverOverlap) {
  std::mt19937 Random(1);
  std::map<const char *, Chars> Live;
  for (int Step = 0; Step < 20000; ++Step) {
    if (Live.size() > Random() % 24) {
      Live.erase(std::next(Live.begin(), Random() % Live.size()));
      continue;
    }
    if (Step % 1000 == 0)
      S.setCacheLimit(Random() % 2 ? SIZE_MAX : 8 * MiB);
    // There are few sizes, so that blocks which were just dropped are reused.
    Chars Made = must(S.allocate<char>(size_t(3) << Random() % 12 * 2));
    const auto *Begin = static_cast<const char *>(Made.getHandle());
    const auto Next = Live.lower_bound(Begin);
    ASSERT_TRUE(Next == Live.end() ||
                Begin + Made.getByteCount() <= Next->first);
    ASSERT_TRUE(Next == Live.begin() ||
                std::prev(Next)->first +
                        std::prev(Next)->second.getByteCount() <=
                    Begin);
    Live.emplace(Begin, std::move(Made));
  }
  Live.clear();
  S.trimCache();
  EXPECT_EQ(S.getCacheStatistics().BytesInUse + Backend.BytesInUse, 0U);
}

} // namespace
} // namespace streamexecutor::conformance
