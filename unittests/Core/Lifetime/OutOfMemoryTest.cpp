//===- OutOfMemoryTest.cpp - Finding memory that can be freed -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Kernels.h"
#include "Conformance/Testing.h"
#include "Support/SimpleDriver.h"
#include "streamexecutor/platforms/host/HostPlatformDevice.h"

#include <thread>

namespace streamexecutor::conformance {
namespace {

/// Has room for one buffer. Code and launches need that room too.
class TinyDevice final : public streamexecutor::host::HostPlatformDevice {
public:
  Expected<void *> allocate(SE_ObjectKind Kind, size_t Bytes) override {
    if (IsFull.exchange(true))
      return reportFull();
    return HostPlatformDevice::allocate(Kind, Bytes);
  }
  void destroy(SE_ObjectKind Kind, void *Handle) override {
    HostPlatformDevice::destroy(Kind, Handle);
    if (Kind == SE_OBJECT_DEVICE_MEMORY)
      IsFull = false;
  }
  Error loadModule(const SE_Image &Image, SE_ModuleInfo &Info) override {
    return IsFull ? reportFull() : HostPlatformDevice::loadModule(Image, Info);
  }
  Error launch(void *Stream, const SE_Launch &Launch) override {
    return IsFull ? reportFull() : HostPlatformDevice::launch(Stream, Launch);
  }

private:
  static Error reportFull() {
    return make_error(ErrorKind::OutOfMemory, "it is full");
  }

  std::atomic<bool> IsFull{false};
};

class OutOfMemory : public testing::Test {
protected:
  static Device open(size_t Ordinal) {
    static Platform *const Tiny = [] {
      must(PlatformManager::registerPlatform(
          "tiny", []() -> Expected<std::unique_ptr<PlatformDriver>> {
            return makeSimpleDriver(
                2, [](size_t) { return std::make_unique<TinyDevice>(); });
          }));
      return must(PlatformManager::getPlatformByName("tiny"));
    }();
    return must(Tiny->getDevice(Ordinal));
  }

  const Device Dev = open(0), Other = open(1);
  Stream S = must(Dev.createStream()), Elsewhere = must(Other.createStream());
};

TEST_F(OutOfMemory, LoadsAndLaunchesEmptyTheCache) {
  EXPECT_OK(S.allocate<int>(1));
  const auto K = must(Dev.createKernel<Nothing>(getSpec("nothing")));
  for (int Launch = 0; Launch < 2; ++Launch) {
    EXPECT_OK(S.allocate<int>(1));
    EXPECT_OK(S.thenLaunch(1, 1, K));
  }
  const auto Held = must(S.allocate<int>(1));
  EXPECT_FAILURE(S.thenLaunch(1, 1, K), OutOfMemory, "nothing", "it is full");
}

TEST_F(OutOfMemory, AnotherThreadsCollectionHidesNothing) {
  std::atomic<bool> IsOver{false};
  runOnThreads(2, [&](unsigned Index) {
    for (const Event Idle = must(Dev.createEvent()); Index && !IsOver;)
      EXPECT_OK(Idle.blockHostUntilDone());
    for (int I = 0; I < 300 && !Index && !HasFailure(); ++I) {
      Expected<Global<int>> Data = Dev.allocateDeviceMemory<int>(1 << 16);
      EXPECT_OK(Data ? S.thenFill(*Data, 1).getStatus() : Data.takeError());
    }
    IsOver = true;
  });
}

TEST_F(OutOfMemory, FindsWhatAnotherDevicesCallbackDropped) {
  std::promise<void> Dropped;
  Elsewhere.thenCallback(
      [&, Data = must(Dev.allocateDeviceMemory<int>(1))]() mutable {
        Data = {};
        Dropped.set_value();
      });
  Dropped.get_future().wait();
  EXPECT_OK(Dev.allocateDeviceMemory<int>(1));
  EXPECT_OK(Elsewhere.blockHostUntilDone());
}

TEST_F(OutOfMemory, FindsWhatAPeerWasUsing) {
  ASSERT_OK(Elsewhere.enablePeerAccess(Dev));
  Gate Closed(Elsewhere);
  EXPECT_OK(Elsewhere.thenFill(must(Dev.allocateDeviceMemory<int>(1)), 1));
  Closed.open();
  EXPECT_OK(Dev.allocateDeviceMemory<int>(1));
}

} // namespace
} // namespace streamexecutor::conformance
