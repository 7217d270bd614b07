//===- ResourceTest.cpp - Stamps ------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Lifetime/Resource.h"
#include "Core/ManualDevice.h"

namespace streamexecutor::conformance {
namespace {

class Resources : public testing::Test {
protected:
  struct Probe : detail::Resource {
    Probe(const detail::Ref<detail::DeviceImpl> &Device, bool &IsDestroyed)
        : Resource(Device), IsDestroyed(IsDestroyed) {}
    ~Probe() override { IsDestroyed = true; }
    Error prepareFirstUse(detail::Timeline &) override {
      ++FirstUses;
      return Error::success();
    }

    bool &IsDestroyed;
    std::atomic<int> FirstUses{0};
  };

  void TearDown() override {
    for (const auto &On : Streams)
      must(On->synchronize());
    R = nullptr;
    Dev->get<detail::Collector>().collectAll();
    EXPECT_TRUE(IsDestroyed);
  }

  /// A new stream of \p Of, with work queued.
  detail::Timeline &addStream(detail::DeviceImpl &Of) {
    detail::Timeline &Added = *Streams.emplace_back(
        detail::makeRef<detail::Timeline>(&Of, must(Of.createStream())));
    ++static_cast<ManualDevice::Lane *>(Added.getStream())->Queued;
    return Added;
  }

  ManualDevice Backend, OtherBackend;
  const detail::Ref<detail::DeviceImpl> Dev =
                                            detail::makeRef<detail::DeviceImpl>(
                                                Backend),
                                        Other =
                                            detail::makeRef<detail::DeviceImpl>(
                                                OtherBackend);
  std::vector<detail::Ref<detail::Timeline>> Streams;
  bool IsDestroyed = false;
  detail::Ref<Probe> R = detail::makeRef<Probe>(Dev, IsDestroyed);
};

TEST_F(Resources, KeepsOneStampForEachOfManyStreams) {
  for (int I = 0; I < 200; ++I)
    addStream(*Dev);
  runOnThreads(4, [&](unsigned Thread) {
    for (int Round = 0; Round < 3; ++Round)
      for (size_t I = Thread; I < Streams.size(); I += 4) {
        Streams[I]->advance();
        EXPECT_TRUE(R->tryStamp(*Streams[I], Streams[I]->now()));
      }
  });
  EXPECT_EQ(R->FirstUses, 200);
  const detail::StampList Stamps = R->getStamps();
  EXPECT_EQ(Stamps.size(), 200U);
  for (const auto &[On, Last] : Stamps)
    EXPECT_EQ(Last, On->now());
}

TEST_F(Resources, APassedStampIsPendingAgainWhenItIsRaised) {
  for (int I = 0; I < 8; ++I)
    addStream(*Dev);
  for (int Round = 0; Round < 2; ++Round) {
    for (const auto &On : Streams)
      EXPECT_TRUE(R->tryStamp(*On, On->now()));
    for (size_t I = 0; I < 8; ++I) {
      EXPECT_EQ(R->getPendingWork().size(), 8 - I);
      must(Streams[I * 3 % 8]->synchronize());
    }
    EXPECT_TRUE(R->getPendingWork().empty());
  }
}

TEST_F(Resources, StampOfAnEndedStreamIsUsedAgain) {
  for (int I = 0; I < 50; ++I) {
    detail::Timeline &On = addStream(*Dev);
    EXPECT_OK(R->stamp(On, On.now()));
    must(On.synchronize());
    On.close(/*HasWaited=*/true);
    Streams.clear();
  }
  EXPECT_EQ(R->getStamps().size(), 1U);
}

TEST_F(Resources, AnotherDevicesStampNeverPassesForACheck) {
  detail::Timeline &Foreign = addStream(*Other);
  EXPECT_OK(R->stamp(Foreign, Foreign.now()));
  EXPECT_FALSE(R->tryStamp(Foreign, Foreign.now()));
}

TEST_F(Resources, LivesUntilEachStreamHasPassed) {
  for (int I = 0; I < 2; ++I) {
    detail::Timeline &On = addStream(*Dev);
    EXPECT_OK(R->stamp(On, On.now()));
  }
  R = nullptr;
  for (const size_t Finished : {1, 0}) {
    EXPECT_FALSE(IsDestroyed);
    // Work that comes after the drop is not waited for.
    ManualDevice::Lane &Lane = Backend.getLane(Finished);
    Lane.Done = Lane.Queued++;
    Dev->get<detail::Collector>().collect();
  }
  EXPECT_TRUE(IsDestroyed);
}

} // namespace
} // namespace streamexecutor::conformance
