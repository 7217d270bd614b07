//===- CacheTest.cpp - Allocation in stream order -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Fixture.h"

namespace streamexecutor::conformance {
namespace {

SE_CONFORMANCE_SUITE(Cache, RunningTest);

TEST_P(Cache, OwnStreamReusesABlockAtOnce) {
  const auto Out = allocate<uint32_t>(1000);
  const void *First = must(S.allocate<uint32_t>(1000)).getHandle();
  Gate Closed(S);
  for (uint32_t Value : {1, 2}) {
    const auto Scratch = must(S.allocate<uint32_t>(1000));
    EXPECT_EQ(Scratch.getHandle(), First);
    S.thenFill(Scratch, Value)
        .thenCopyD2D(Scratch, Out.asSlice().slice(Value), 1);
  }
  Closed.open();
  EXPECT_EQ(download(Out.asSlice().slice(1, 2)), (Words{1, 2}));
  EXPECT_EQ(S.getCacheStatistics().PlatformAllocations, 1U);
}

TEST_P(Cache, BlockWaitsForAnotherStreamThatReadsIt) {
  const auto Out = allocate<uint32_t>(1000);
  Stream Reader = makeStream();
  auto Block = must(S.allocate<uint32_t>(1000));
  ASSERT_OK(S.thenFill(Block, 7).blockHostUntilDone());
  Gate Closed(Reader);
  Reader.thenCopyD2D(Block, Out);
  Block = {};
  EXPECT_GT(S.getCacheStatistics().BytesInUse, 0U);
  ASSERT_OK(
      S.thenFill(must(S.allocate<uint32_t>(1000)), 99).blockHostUntilDone());
  Closed.open();
  ASSERT_OK(Reader.blockHostUntilDone());
  EXPECT_EQ(download(Out), Words(1000, 7));
  EXPECT_EQ(S.getCacheStatistics().BytesInUse, 0U);
}

TEST_P(Cache, AnotherStreamWaitsForABlocksEarlierLife) {
  const auto Out = allocate<uint32_t>(1000);
  Stream Writer = makeStream();
  auto Block = must(S.allocate<uint32_t>(1000));
  expectToFollow(S, Writer, [&] {
    S.thenFill(Block, 7).thenCopyD2D(Block, Out);
    Block = {};
    Block = must(S.allocate<uint32_t>(1000));
    Writer.thenFill(Block, 99);
  });
  EXPECT_EQ(download(Out), Words(1000, 7));
  EXPECT_EQ(download(Block), Words(1000, 99));
}

TEST_P(Cache, UnusedMemoryWaitsForNoOne) {
  Stream Other = makeStream();
  Gate Closed(S);
  S.thenFill(must(S.allocate<uint32_t>(64)), 1);
  const auto Reused = must(S.allocate<uint32_t>(64)),
             Fresh = must(S.allocate<uint32_t>(64));
  ASSERT_OK(Other.thenFill(Fresh, 2).blockHostUntilDone());
  EXPECT_EQ(download(Fresh), Words(64, 2));
}

TEST_P(Cache, LimitAndTrim) {
  constexpr size_t MiB = 1 << 20;
  const auto Kept = must(S.allocate<char>(2 * MiB));
  EXPECT_OK(S.allocate<char>(4 * MiB));
  EXPECT_EQ(S.getCacheStatistics().BytesHeld, 6 * MiB);
  S.trimCache();
  EXPECT_EQ(S.getCacheStatistics().BytesHeld, 2 * MiB);
  S.setCacheLimit(MiB);
  EXPECT_OK(S.allocate<char>(4 * MiB));
  const MemoryCacheStatistics Statistics = S.getCacheStatistics();
  EXPECT_EQ(Statistics.BytesHeld, 2 * MiB);
  EXPECT_EQ(Statistics.PeakBytesInUse, 6 * MiB);
  EXPECT_EQ(Statistics.Allocations, 3U);
}

TEST_P(Cache, BufferOutlivesItsStream) {
  const auto Data = must(S.allocate<uint32_t>(2));
  S.thenFill(Data, 3);
  S = makeStream();
  S.thenLaunch(1, 1, load<Step>("step"), Data, 1, 1);
  EXPECT_EQ(download(Data), (Words{10, 3}));
}

} // namespace
} // namespace streamexecutor::conformance
