//===- AddressMapTest.cpp - Addresses count as uses -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/ManualDevice.h"
#include "streamexecutor/Trace.h"

namespace streamexecutor::conformance {
namespace {

/// The parameter says whether a trace keeps launches off the quick way.
class AddressUse : public ManualTest,
                   public testing::WithParamInterface<bool>,
                   TraceListener {
protected:
  void SetUp() override {
    if (GetParam())
      must(addTraceListener(*this));
  }
  void TearDown() override {
    if (GetParam())
      must(removeTraceListener(*this));
  }
  void onEvent(const TraceEvent &) override {}

  void launch(Stream &On, void *Address) {
    On.thenLaunchParameters(LaunchConfig(1, 1), K, {&Address});
  }

  /// Whether the buffer's memory is kept for work on S, once it is dropped.
  bool isKept(Chars Dropped) {
    Dropped = {};
    const bool IsKept = Backend.BytesInUse != 0;
    EXPECT_OK(S.blockHostUntilDone());
    EXPECT_EQ(Backend.BytesInUse, 0U);
    return IsKept;
  }

  const Kernel<Chars> K = loadAny();
};
INSTANTIATE_TEST_SUITE_P(, AddressUse, testing::Bool());

TEST_P(AddressUse, OnlyAnAddressInsideTheBufferKeepsIt) {
  for (const auto &[Offset, IsInside] :
       {std::pair(0, true), {999, true}, {1000, false}, {-1, false}}) {
    Chars Data = allocate(1000);
    launch(S, Data.getAddress() + Offset);
    EXPECT_EQ(isKept(std::move(Data)), IsInside) << Offset;

    Data = allocate(1000);
    S.thenLaunch(1, 1, K, DevicePointer(Data.getAddress() + Offset));
    EXPECT_EQ(isKept(std::move(Data)), IsInside) << Offset;
  }
}

TEST_P(AddressUse, ARawPointerKeepsItsBufferToo) {
  const auto Raw = load<char *>([](const HostBlock &, char *) {});
  Chars Data = allocate(1000);
  S.thenLaunch(1, 1, Raw, Data.getAddress() + 5);
  EXPECT_TRUE(isKept(std::move(Data)));

  Graph G;
  auto Replay = [&](char *Pointer) {
    S.thenReplay(G, [&](Stream &Body) { Body.thenLaunch(1, 1, Raw, Pointer); });
  };
  Replay(nullptr);
  Data = allocate(1000);
  Replay(Data.getAddress());
  G = {};
  EXPECT_TRUE(isKept(std::move(Data)));
}

TEST_P(AddressUse, ASizeIsComparedWithTheBuffers) {
  const Chars Data = allocate(16);
  EXPECT_OK(S.thenLaunch(1, 1, K, DevicePointer(Data.getAddress(), 16)));
  EXPECT_FAILURE(S.thenLaunch(1, 1, K, DevicePointer(Data.getAddress(), 17)),
                 InvalidArgument, "ends after 16");
}

TEST_P(AddressUse, ACopyKeepsPinnedMemoryThatItIsGivenByAddress) {
  auto Pinned = must(Dev.allocateHostMemory<char>(8));
  const Chars Data = allocate(8);
  S.thenCopyH2D(Pinned.getPointer(), Data, 8);
  Pinned = {};
  EXPECT_EQ(Backend.BytesInUse, 16U);
}

TEST_P(AddressUse, ALaunchAfterAWaitCountsAnew) {
  Chars Data = allocate(1000);
  launch(S, const_cast<void *>(Data.getHandle()));
  ASSERT_OK(S.blockHostUntilDone());
  launch(S, Data.getAddress());
  EXPECT_TRUE(isKept(std::move(Data)));
}

TEST_P(AddressUse, AnEntryForgetsItsLastBuffer) {
  // Dropping a block of the stream's own cache leaves its ticket as it is.
  launch(S, must(S.allocate<char>(256)).getAddress());

  Chars Second = allocate(1000);
  launch(S, Second.getAddress());
  const size_t Before = Backend.BytesInUse;
  Second = {};
  EXPECT_EQ(Backend.BytesInUse, Before);
}

TEST_P(AddressUse, AWaitDuringTheLaunchDoesNotCoverIt) {
  Chars Data = allocate(1000);
  Backend.BeforeNextWork = [&] { must(S.blockHostUntilDone()); };
  launch(S, Data.getAddress());
  EXPECT_TRUE(isKept(std::move(Data)));
}

TEST_F(ManualTest, FreeingCoversWorkThatWasNotGivenTheAddress) {
  Stream Other = makeStream();
  void *Address = must(S.allocateBytes(256));
  Other.thenCallback([] {});
  ASSERT_OK(Other.deallocate(Address));
  EXPECT_EQ(S.getCacheStatistics().BytesInUse, 256U);
  ASSERT_OK(Other.blockHostUntilDone());
  EXPECT_EQ(S.getCacheStatistics().BytesInUse, 0U);
}

TEST_F(ManualTest, FreeingInABodyCoversTheReplay) {
  Stream Other = makeStream();
  void *Address = must(S.allocateBytes(256));
  Graph G;
  Other.thenReplay(G, [&](Stream &Body) {
    Body.thenLaunch(1, 1, load<>([](const HostBlock &) {}));
    EXPECT_OK(Body.deallocate(Address));
  });
  ASSERT_OK(Other.blockHostUntilDone());
  Other.thenReplay(G);
  G = {};
  EXPECT_EQ(S.getCacheStatistics().BytesInUse, 256U);
  ASSERT_OK(Other.blockHostUntilDone());
  EXPECT_EQ(S.getCacheStatistics().BytesInUse, 0U);
}

TEST_F(ManualTest, ASubclassWithItsOwnStreamsIsNotPolled) {
  EXPECT_FAILURE(S.isDone(), Unsupported, "poll a stream");
  S.thenCallback([] {});
  EXPECT_FALSE(must(S.blockHostFor(std::chrono::seconds(0))));
  Backend.getLane(0).finish();
  EXPECT_TRUE(must(S.blockHostFor(std::chrono::seconds(0))));
}

} // namespace
} // namespace streamexecutor::conformance
