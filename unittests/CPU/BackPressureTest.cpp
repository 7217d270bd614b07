//===- BackPressureTest.cpp - Producers that outrun a device --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CPU/HeldProducer.h"
#include "Conformance/Kernels.h"
#include "Conformance/Testing.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <algorithm>
#include <functional>
#include <future>
#include <optional>
#include <string>
#include <vector>

namespace streamexecutor::conformance {
namespace {

class BackPressure : public testing::TestWithParam<std::string> {
protected:
  /// What every stream accepts of small commands.
  static constexpr size_t Generous = 50000;

  static Expected<Platform *> findPlatform() {
    if (GetParam() != "serial")
      return PlatformManager::getPlatformByName(GetParam());
    const std::string Program = llvm::sys::fs::getMainExecutable("", nullptr);
    return PlatformManager::loadPlugin(
        (llvm::sys::path::parent_path(Program) +
         "/../test-plugins/streamexecutor-serial.so")
            .str());
  }

  void SetUp() override {
    Expected<Platform *> Found = findPlatform();
    if (!Found)
      GTEST_SKIP() << consumeAndGetMessage(Found.takeError());
    Dev = must((*Found)->getDevice(0));
    S = must(Dev->createStream());
    Data = upload(*Dev, std::vector<uint32_t>(1));
    K = must(Dev->createKernel<Step>(getSpec("step")));
  }

  /// Calls \p Produce on another thread while the stream is blocked. The stream
  /// must accept \p Least calls, and hold the thread before \p Most. Returns
  /// how many there were in the end.
  size_t expectHeld(const std::function<void()> &Produce,
                    size_t Least = Generous,
                    size_t Most = HeldProducer::MostCalls) {
    auto InUse = must(Dev->allocateDeviceMemory<uint32_t>(1));
    const auto Spare = upload(*Dev, std::vector<uint32_t>(1));
    std::promise<void> Entered;
    S.thenCallback([&] { Entered.set_value(); });
    Gate Blocked(S);
    Entered.get_future().wait();
    S.thenFill(InUse, 0);

    HeldProducer Producer(Produce);
    const size_t Accepted = Producer.waitUntilHeld(Least);
    EXPECT_GE(Accepted, Least);
    EXPECT_LT(Accepted, Most);
    // Dropping a buffer records a fence on the full stream. Neither that nor
    // another stream's work may be held up.
    InUse = {};
    EXPECT_OK(must(Dev->createStream())
                  .thenLaunch(1, 1, *K, Spare, 1, 1)
                  .thenCallback([] {})
                  .blockHostUntilDone());

    const size_t Calls = Producer.stop([&] { Blocked.open(); });
    EXPECT_OK(S.blockHostUntilDone());
    return Calls;
  }

  std::optional<Device> Dev;
  Stream S;
  Global<uint32_t> Data;
  std::optional<Step> K;
};

TEST_P(BackPressure, HoldsLaunchesAndLosesNone) {
  const size_t Calls = expectHeld([&] { S.thenLaunch(1, 1, *K, Data, 1, 1); });
  uint32_t Wanted = 0;
  for (size_t I = 0; I < Calls; ++I)
    Wanted = Wanted * 3 + 1;
  EXPECT_EQ(download(*Dev, Data)[0], Wanted);
}

TEST_P(BackPressure, HoldsLargeLaunchesSooner) {
  // Every OpenCL device takes this much.
  struct Large {
    char Bytes[1024];
  };
  const std::string PTX =
      makePTX(".entry large(.param .b8 value[1024]) { ret; }");
  MultiKernelLoaderSpec Spec;
  Spec.addCUDAPTXInMemory("large", {{{5, 0}, PTX.c_str()}})
      .addOpenCLTextInMemory("large", "struct L { char bytes[1024]; }; "
                                      "kernel void large(struct L value) {}")
      .addHostKernel("large", [](const HostBlock &, Large) {});
  const auto TakesLarge = must(Dev->createKernel<Kernel<Large>>(Spec));
  expectHeld([&] { S.thenLaunch(1, 1, TakesLarge, Large{}); }, 10000, 60000);
}

TEST_P(BackPressure, HoldsCopies) {
  const auto Other = upload(*Dev, std::vector<uint32_t>{7});
  expectHeld([&] { S.thenCopyD2D(Other, Data); });
  EXPECT_EQ(download(*Dev, Data)[0], 7U);
}

TEST_P(BackPressure, HoldsFills) {
  uint32_t Next = 0;
  const size_t Calls = expectHeld([&] { S.thenFill(Data, ++Next); });
  EXPECT_EQ(download(*Dev, Data)[0], Calls);
}

TEST_P(BackPressure, HoldsCallbacks) {
  size_t Run = 0;
  // NVIDIA's OpenCL holds the producer itself, after a few hundred callbacks.
  const size_t Calls = expectHeld([&] { S.thenCallback([&] { ++Run; }); },
                                  GetParam() == "opencl" ? 100 : Generous);
  EXPECT_EQ(Run, Calls);
}

TEST_P(BackPressure, HoldsRecords) {
  const Event Recorded = must(Dev->createEvent());
  expectHeld([&] { S.thenRecord(Recorded); });
}

TEST_P(BackPressure, HoldsWaits) {
  const Event Pending = must(Dev->createEvent());
  // The first call finds the stream blocked, so the event stays pending.
  bool IsRecorded = false;
  expectHeld([&] {
    if (!std::exchange(IsRecorded, true))
      S.thenRecord(Pending);
    S.thenWait(Pending);
  });
}

INSTANTIATE_TEST_SUITE_P(Platforms, BackPressure,
                         testing::Values("host", "ptx-cpu", "opencl", "serial"),
                         [](const testing::TestParamInfo<std::string> &Info) {
                           std::string Name = Info.param;
                           std::replace(Name.begin(), Name.end(), '-', '_');
                           return Name;
                         });

} // namespace
} // namespace streamexecutor::conformance
