//===- CopyTest.cpp - Copies, fills and pinned memory ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Fixture.h"

#include <unistd.h>

namespace streamexecutor::conformance {
namespace {

SE_CONFORMANCE_SUITE(Copy, RunningTest);
SE_CONFORMANCE_SUITE(CopyCheck, DeviceTest);

TEST_P(Copy, SlicesAndCounts) {
  auto Host = must(Dev->allocateHostMemory<uint32_t>(6));
  std::iota(Host.getPointer(), Host.getPointer() + 6, 10);
  const auto A = upload(Words(6, 0)), B = upload(Words(6, 1));
  Words Ordinary(3);
  S.thenCopyH2D(Host.asSlice().slice(1, 4), A.asSlice().slice(2))
      .thenCopyD2D(A.asSlice().slice(3), B, 2)
      .thenCopyD2H(B.asSlice().drop_back(3), Ordinary)
      .thenCopyD2H(A, Host.asSlice().slice(3), 3);
  ASSERT_OK(S.blockHostUntilDone());
  EXPECT_EQ(Ordinary, (Words{12, 13, 1}));
  EXPECT_EQ(Words(Host.getPointer(), Host.getPointer() + 6),
            (Words{10, 11, 12, 0, 0, 11}));
}

TEST_P(CopyCheck, SizesAreChecked) {
  const auto Four = allocate<int>(4), Five = allocate<int>(5);
  std::vector<int> Host(4);
  EXPECT_FAILURE(S.thenCopyD2D(Four, Five), InvalidArgument, "4 elements",
                 "has 5", "thenCopyD2D");
  EXPECT_FAILURE(S.thenCopyH2D(Host, Five, 5), InvalidArgument, "5 elements",
                 "source has 4");
  EXPECT_FAILURE(S.thenCopyD2H(Four, Host.data()), InvalidArgument,
                 "needs a count");
  EXPECT_FAILURE(S.thenCopyD2D(Five.asSlice().slice(1), Five, 4),
                 InvalidArgument, "overlaps");
  EXPECT_FAILURE(S.thenFill(Four.asSlice().slice(2, 3), 0), InvalidArgument,
                 "3 elements from element 2", "4");
  EXPECT_FAILURE(
      Dev->synchronousCopyD2H(Four.asSlice().slice(5).slice(0), Host),
      InvalidArgument, "drops 5");
  EXPECT_FAILURE(Dev->synchronousCopyH2D(Host.data(), Four, SIZE_MAX / 2),
                 InvalidArgument, "overflow");
  EXPECT_FAILURE(Dev->allocateDeviceMemory<int>(SIZE_MAX / 2), InvalidArgument,
                 "overflow");
  EXPECT_FAILURE(S.allocate<int>(SIZE_MAX / 2), InvalidArgument, "overflow");
  EXPECT_FAILURE(Dev->allocateDeviceMemory<char>(size_t(1) << 60), OutOfMemory,
                 "1152921504606846976");
  EXPECT_FAILURE(S.allocate<char>(SIZE_MAX), OutOfMemory, "allocate");
}

TEST_P(CopyCheck, EmptyIsFine) {
  std::vector<uint32_t> None;
  const auto Empty = allocate<uint32_t>(0),
             Cached = must(S.allocate<uint32_t>(0));
  auto Pinned = must(Dev->registerHostMemory<uint32_t>(None));
  EXPECT_OK(Dev->allocateHostMemory<int>(0));
  EXPECT_OK(Dev->synchronousCopyH2D(None, Empty));
  S.thenCopyH2D(Pinned, Empty)
      .thenCopyD2D(Empty, Cached)
      .thenCopyD2H(Empty, None)
      .thenFill(Empty, 1);
  EXPECT_OK(
      S.thenLaunch(1, 1, load<Step>("step"), Empty, 0, 0).blockHostUntilDone());
}

TEST_P(Copy, SynchronousCopiesAreOrdered) {
  const auto K = load<Step>("step");
  const auto Data = allocate<uint32_t>(1 << 16);
  for (uint32_t Round = 0; Round < 10; ++Round) {
    ASSERT_OK(Dev->synchronousCopyH2D(Words(1 << 16, Round), Data));
    S.thenLaunch(256, 256, K, Data, 1 << 16, 1);
    ASSERT_EQ(download(Data), Words(1 << 16, Round * 3 + 1));
  }
}

TEST_P(Copy, SynchronousCopyWaitsForNoOtherWork) {
  const auto Data = allocate<uint32_t>(1);
  S.thenFill(Data, 5);
  const Gate Closed(S);
  EXPECT_EQ(download(Data), Words{5});
}

TEST_P(Copy, FillsOfAnySize) {
  auto Check = [&](auto Value) {
    using T = decltype(Value);
    const auto Data = upload(std::vector<T>(39));
    ASSERT_OK(S.thenFill(Data.asSlice().slice(1, 37), Value));
    std::vector<T> Expected(39, Value);
    Expected.front() = Expected.back() = T();
    EXPECT_EQ(download(Data), Expected);
  };
  Check(uint8_t{7});
  Check(uint16_t{0x102});
  Check(1.5F);
  Check(-2.25);
  Check(std::array<char, 3>{1, 2, 3});
  Check(std::array<int, 50>{1, 2, 3});
}

TEST_P(Copy, StridedBoxes) {
  // A 2x2x2 box from element (1, 1, 1) of a 4x3x3 array goes to a 3x2x2 array,
  // and then to the host.
  const Words Array = makeSequence<uint32_t>(36);
  const auto Whole = allocate<uint32_t>(36), Padded = upload(Words(12, 0));
  Words Dense(8);
  S.thenCopyH2D(Array, Whole, CopyShape({3, 9}, {4}, {4}))
      .thenCopyD2D(Whole.asSlice().slice(17), Padded,
                   CopyShape({2, 2, 2}, {4, 3}, {3, 2}))
      .thenCopyD2H(Padded, Dense, CopyShape({2, 4}, {3}, {2}));
  ASSERT_OK(S.blockHostUntilDone());
  EXPECT_EQ(Dense, (Words{17, 18, 21, 22, 29, 30, 33, 34}));
  EXPECT_EQ(download(Padded)[2], 0U);
  EXPECT_FAILURE(S.thenCopyD2D(Whole, Padded, CopyShape({4, 2}, {4}, {3})),
                 InvalidArgument, "rows have 3", "4 wide");
  EXPECT_FAILURE(S.thenCopyD2D(Whole, Padded, CopyShape({3, 5}, {4}, {3})),
                 InvalidArgument, "15 elements", "12");
}

TEST_P(Copy, ABoxInASmallPartOfEachBuffer) {
  const auto From = upload(makeSequence<uint32_t>(4096)),
             To = upload(Words(4096));
  for (const uint32_t First : {0, 1029}) {
    S.thenCopyD2D(From.asSlice().slice(First), To.asSlice().slice(First),
                  CopyShape({2, 2}, {16}, {2}));
    ASSERT_OK(S.blockHostUntilDone());
    EXPECT_EQ(download(To.asSlice().slice(First, 5)),
              (Words{First, First + 1, First + 16, First + 17, 0}));
  }
}

TEST_P(Copy, LargeOrdinaryMemoryFromSeveralThreads) {
  runOnThreads(3, [&](unsigned Thread) {
    const Words Sent = makeSequence<uint32_t>((3 << 20) + 13, Thread);
    Words Received(Sent.size());
    const auto Data = allocate<uint32_t>(Sent.size());
    Stream Own = makeStream();
    Own.thenFill(Data, 0)
        .thenCopyH2D(Sent, Data)
        .thenFill(Data.asSlice().slice(0, 1), Thread)
        .thenCopyD2H(Data, Received);
    ASSERT_OK(Own.blockHostUntilDone());
    EXPECT_TRUE(Received == Sent);
    EXPECT_TRUE(download(Data) == Sent);
  });
}

// Downloads of this size are stored by whole cache lines, where they can be.
TEST_P(Copy, ALargeDownloadHasRaggedEnds) {
  const Words Sent = makeSequence<uint32_t>((8 << 20) + 21, 1);
  const auto Data = upload(Sent);
  for (const size_t Margin : {1, 6}) {
    Words Received(Sent.size() + 2 * Margin), Wanted = Received;
    std::copy(Sent.begin(), Sent.end(), &Wanted[Margin]);
    ASSERT_OK(S.thenCopyD2H(Data, &Received[Margin], Sent.size())
                  .blockHostUntilDone());
    EXPECT_TRUE(Received == Wanted) << Margin;
  }
}

TEST_P(Copy, FiveGiB) {
  constexpr size_t Bytes = size_t(5) << 30;
  const size_t HostBytes =
      size_t(sysconf(_SC_AVPHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  const bool IsOnHost =
      getProperties().Capabilities & SE_CAPABILITY_HOST_ADDRESSABLE;
  SKIP_UNLESS(getProperties().TotalMemoryBytes > 12 * Bytes &&
              HostBytes > 4 * Bytes && !IsOnHost);
  std::vector<char> Host(Bytes, 1);
  Host.back() = 2;
  const auto Data = upload(Host);
  EXPECT_EQ(download(Data.asSlice().slice(Bytes - 2)),
            (std::vector<char>{1, 2}));
  ASSERT_OK(S.thenFill(Data, 3).thenCopyD2H(Data, Host).blockHostUntilDone());
  EXPECT_EQ(Host.back(), 3);
}

TEST_P(Copy, RegistrationsMayNestButNotStraddle) {
  Words Values = makeSequence<uint32_t>(4096);
  const llvm::MutableArrayRef<uint32_t> All(Values);
  auto First = must(Dev->registerHostMemory(All.take_front(2048)));
  auto Again = must(Dev->registerHostMemory(All.take_front(2048)));
  auto Inside = must(Dev->registerHostMemory(All.slice(8, 8)));
  EXPECT_FAILURE(Dev->registerHostMemory(All.slice(2040, 16)), InvalidArgument,
                 "overlap");
  First = {};
  const auto Data = allocate<uint32_t>(4096);
  // This copy runs out of the pinned part.
  ASSERT_OK(S.thenCopyH2D(Values, Data)
                .thenCopyH2D(Inside, Data, 1)
                .blockHostUntilDone());
  EXPECT_EQ(download(Data)[0], 8U);
  EXPECT_EQ(download(Data)[4095], 4095U);
}

TEST_P(Copy, RegistrationWaitsForItsCopies) {
  const auto Data = upload(Words(1 << 18, 9));
  Words Values(1 << 18);
  auto Pinned = must(Dev->registerHostMemory<uint32_t>(Values));
  const auto Stale = Pinned.asSlice();
  S.thenCopyD2H(Data, Pinned);
  Pinned = {};
  EXPECT_EQ(Values.back(), 9U);
  EXPECT_FAILURE(S.thenCopyD2H(Data, Stale), InvalidArgument, "destroyed");
}

TEST_P(Copy, BetweenDevices) {
  const Device Other = getOtherDevice();
  Stream Theirs = must(Other.createStream());
  const auto There = must(Other.allocateDeviceMemory<uint32_t>(1 << 16));
  const auto Here = upload(Words(1 << 16, 0));
  Theirs.thenFill(There, 2);
  S.thenCopyPeer(There, Here)
      .thenLaunch(1, 1, load<Step>("step"), Here, 1, 1)
      .thenCopyPeer(Here, There, CopyShape({1, 2}, {2}, {3}));
  ASSERT_OK(S.getStatus());
  EXPECT_EQ(conformance::download(Other, There.asSlice().slice(0, 4)),
            (Words{7, 2, 2, 2}));
  EXPECT_EQ(download(Here).back(), 2U);
  EXPECT_FAILURE(S.thenCopyPeer(There.asSlice().slice(1), There, 1),
                 DeviceMismatch, "destination");
}

TEST_P(Copy, PeerAccessIsASwitch) {
  const Device Other = getOtherDevice();
  if (Error E = S.enablePeerAccess(Other)) {
    EXPECT_FAILURE(std::move(E), Unsupported, "enablePeerAccess");
    return;
  }
  const auto K = load<Step>("step");
  const auto There = conformance::upload(Other, Words{1});
  ASSERT_OK(
      S.thenLaunch(1, 1, K, There, 1, 1).thenLaunch(1, 1, K, There, 1, 1));
  S.disablePeerAccess(Other);
  EXPECT_FAILURE(S.thenLaunch(1, 1, K, There, 1, 1), DeviceMismatch,
                 "argument 0");
  EXPECT_EQ(conformance::download(Other, There), Words{13});
}

} // namespace
} // namespace streamexecutor::conformance
