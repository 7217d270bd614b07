//===- UserCodeTest.cpp - What the user's code may do to us ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Testing.h"
#include "Core/Base/KernelDrops.h"
#include "Support/SimpleDriver.h"
#include "streamexecutor/detail/Native.h"
#include "streamexecutor/platforms/host/HostPlatformDevice.h"

namespace streamexecutor::conformance {
namespace {

/// Lets its work run, and another thread collect, before a call returns.
struct SlowToReturn : streamexecutor::host::HostPlatformDevice {
  Error callback(void *Stream, const SE_Callback &Call) override {
    must(HostPlatformDevice::callback(Stream, Call));
    return linger(Stream);
  }
  Error launch(void *Stream, const SE_Launch &Launch) override {
    must(HostPlatformDevice::launch(Stream, Launch));
    return linger(Stream);
  }
  void destroy(SE_ObjectKind Kind, void *Handle) override {
    EXPECT_FALSE(IsLingering &&
                 (Kind == SE_OBJECT_STREAM || Kind == SE_OBJECT_MODULE ||
                  Kind == SE_OBJECT_DEVICE_MEMORY));
    StreamsDestroyed += Kind == SE_OBJECT_STREAM;
    HostPlatformDevice::destroy(Kind, Handle);
  }

  Error linger(void *Stream) {
    IsLingering = true;
    for (int Round = 0; Round < 3; ++Round) {
      must(synchronize(Stream));
      runOnThreads(1, [this](unsigned) { collect(); });
    }
    IsLingering = false;
    return Error::success();
  }

  void collect() { must(Device(this).allocateDeviceMemory<char>(0)); }

  bool IsLingering = false;
  std::atomic<int> StreamsDestroyed{0};
};

TEST(UserCode, CallbackDestroysItsOwnStream) {
  SlowToReturn Backend;
  const Device Dev(&Backend);
  auto Owned = std::make_unique<Stream>(must(Dev.createStream()));
  Owned->thenCallback([&] { Owned.reset(); });
  while (!Backend.StreamsDestroyed)
    Backend.collect();
  EXPECT_FALSE(Owned);
}

TEST(UserCode, KernelDestroysAllThatItsLaunchWasGiven) {
  SlowToReturn Backend;
  const Device Dev(&Backend);
  struct Given {
    Stream S;
    Kernel<GlobalDeviceMemory<int>> K;
    GlobalDeviceMemory<int> Data;
  };
  auto Owned = std::make_unique<Given>();
  *Owned = {must(Dev.createStream()),
            must(Dev.createKernel<decltype(Given::K)>(
                MultiKernelLoaderSpec().addHostKernel(
                    "k", [&](const HostBlock &, int *) { Owned.reset(); }))),
            must(Dev.allocateDeviceMemory<int>(1))};
  Owned->S.thenLaunch(1, 1, Owned->K, Owned->Data);
  while (!Backend.StreamsDestroyed)
    Backend.collect();
  Backend.collect();
  EXPECT_FALSE(Owned);
}

TEST(UserCode, WhatKernelsDropWaitsOnlyForEarlierCalls) {
  detail::KernelDrops Drops;
  detail::Object Dropped;
  std::atomic<uint32_t> &Earlier = Drops.getCallCount();
  ++Earlier;
  Drops.getList().add(&Dropped);
  EXPECT_TRUE(Drops.takeUnused().empty());
  ++Drops.getCallCount();
  --Earlier;
  EXPECT_EQ(Drops.takeUnused().size(), 1U);
  EXPECT_TRUE(Drops.isEmpty());
}

TEST(UserCode, APeerThatUsesALostDevicesResultsIsLostToo) {
  static std::atomic<int> Runs{0};
  const std::string Name = "pair-" + std::to_string(Runs++);
  must(PlatformManager::registerPlatform(
      Name, []() -> Expected<std::unique_ptr<PlatformDriver>> {
        return makeSimpleDriver(2, [](size_t Index) {
          return std::make_unique<streamexecutor::host::HostPlatformDevice>(
              Index);
        });
      }));
  Platform &Pair = *must(PlatformManager::getPlatformByName(Name));
  const Device Near = must(Pair.getDevice(0)), Far = must(Pair.getDevice(1));
  const auto From = must(Far.allocateDeviceMemory<int>(1));
  Stream Producer = must(Far.createStream()),
         Consumer = must(Near.createStream());
  Gate Closed(Producer);
  Producer.thenCallback([] { throw 1; }).thenFill(From, 1);
  Consumer.thenCopyPeer(From, must(Near.allocateDeviceMemory<int>(1)));
  Closed.open();
  EXPECT_FAILURE(Consumer.blockHostUntilDone(), DeviceLost, "threw");
}

TEST(UserCode, KernelThatThrowsLosesTheDevice) {
  streamexecutor::host::HostPlatformDevice Backend;
  const Device Dev(&Backend);
  const auto K = must(Dev.createKernel<Kernel<>>(
      MultiKernelLoaderSpec().addHostKernel("picky", [](const HostBlock &) {
        throw std::runtime_error("no thanks");
      })));
  const Event After = must(Dev.createEvent());
  Stream S = must(Dev.createStream());
  S.thenLaunch(1, 64, K).thenRecord(After);
  EXPECT_FAILURE(After.blockHostUntilDone(), DeviceLost, "picky", "no thanks");
  EXPECT_FAILURE(S.blockHostUntilDone(), DeviceLost, "no thanks",
                 "UserCodeTest.cpp");
}

TEST(UserCode, DeleterThatThrowsLosesTheDevice) {
  streamexecutor::host::HostPlatformDevice Backend;
  const Device Dev(&Backend);
  int Value = 0;
  must(Dev.borrowMemory(&Value, 1, [] { throw 1; }));
  EXPECT_FAILURE(must(Dev.createStream()).blockHostUntilDone(), DeviceLost,
                 "deleter");
}

} // namespace
} // namespace streamexecutor::conformance
