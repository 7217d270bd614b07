//===- RegistrationTest.cpp - Pins that outlive their owner ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Testing.h"
#include "streamexecutor/platforms/host/HostPlatformDevice.h"

namespace streamexecutor::conformance {
namespace {

struct PinningDevice : streamexecutor::host::HostPlatformDevice {
  Expected<void *> registerHostMemory(void *Address, size_t) override {
    ++Pinned;
    return Address;
  }
  void destroy(SE_ObjectKind Kind, void *Handle) override {
    if (Kind != SE_OBJECT_REGISTRATION)
      return HostPlatformDevice::destroy(Kind, Handle);
    if (OnUnpin)
      std::exchange(OnUnpin, nullptr)();
    ++Unpinned;
  }

  std::atomic<int> Pinned{0}, Unpinned{0};
  std::function<void()> OnUnpin;
};

class Pins : public testing::Test {
protected:
  /// Has a callback drop a registration, where the first device's collector
  /// does not look.
  void leaveStalePin() {
    std::promise<void> Dropped;
    Elsewhere.thenCallback(
        [&, Owned = must(Dev.registerHostMemory<int>(Host))]() mutable {
          Owned = {};
          Dropped.set_value();
        });
    Dropped.get_future().wait();
  }

  std::vector<int> Host = std::vector<int>(64), Unrelated = Host;
  PinningDevice Backend, OtherBackend;
  const Device Dev{&Backend}, Other{&OtherBackend};
  Stream S = must(Dev.createStream()), Elsewhere = must(Other.createStream());
};

TEST_F(Pins, AStalePinIsNeverShared) {
  leaveStalePin();
  const auto Again = must(Dev.registerHostMemory<int>(Host));
  EXPECT_EQ(Backend.Unpinned, 1);
  EXPECT_EQ(Backend.Pinned, 2);
}

TEST_F(Pins, ACopyOfTheSameAddressUndoesAStalePin) {
  const auto Data = must(Dev.allocateDeviceMemory<int>(1));
  leaveStalePin();
  S.thenCopyH2D(Unrelated, Data, 1);
  EXPECT_EQ(Backend.Unpinned, 0);
  S.thenCopyH2D(&Host.back(), Data, 1);
  EXPECT_EQ(Backend.Unpinned, 1);
  EXPECT_OK(S.blockHostUntilDone());
}

TEST_F(Pins, UnpinningHoldsUpNoOtherRange) {
  Backend.OnUnpin = [&] {
    runOnThreads(1, [&](unsigned) {
      EXPECT_OK(Dev.registerHostMemory<int>(Unrelated));
    });
  };
  EXPECT_OK(Dev.registerHostMemory<int>(Host));
  EXPECT_EQ(Backend.Unpinned, 2);
}

} // namespace
} // namespace streamexecutor::conformance
