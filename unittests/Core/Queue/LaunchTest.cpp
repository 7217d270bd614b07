//===- LaunchTest.cpp - The quick launch and the careful one --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/ManualDevice.h"
#include "streamexecutor/Trace.h"
#include "llvm/Support/FormatVariadic.h"

#include <random>

namespace streamexecutor::conformance {
namespace {

using Launching = ManualTest;

TEST_F(Launching, AFenceThatSlipsAheadOfALaunchDoesNotCoverIt) {
  const auto K = loadAny();
  for (const bool IsLaunch : {true, false}) {
    Chars Data = allocate(1), Earlier = allocate(2);
    S.thenFill(Earlier, 0);
    Backend.BeforeNextWork = [&] {
      Earlier = {};
      Backend.getLane(0).finish();
    };
    EXPECT_OK(IsLaunch ? S.thenLaunch(1, 1, K, Data) : S.thenFill(Data, 0));
    Data = {};
    EXPECT_EQ(Backend.BytesInUse, 1U);
    EXPECT_OK(S.blockHostUntilDone());
  }
}

/// Spells each launch that it is given.
struct LaunchLog : ManualDevice {
  LaunchLog() {
    Properties.Capabilities |= SE_CAPABILITY_PRIORITY | SE_CAPABILITY_CARVEOUT |
                               SE_CAPABILITY_CLUSTERS |
                               SE_CAPABILITY_COOPERATIVE_LAUNCH;
    Properties.MaxBlocksPerCluster = 2;
    Properties.MultiprocessorCount = 3;
  }
  Error launch(void *, const SE_Launch &L) override {
    Text += llvm::formatv("{0} {1} {2};", L.Grid[0], L.Block[0],
                          L.Attributes ? L.Attributes->Flags : 0);
    return Error::success();
  }
  Expected<double> getElapsedMilliseconds(void *, void *) override { return 0; }

  std::string Text;
};

std::string launchAtRandom() {
  LaunchLog Backend;
  ManualDevice OtherBackend;
  const Device Dev(&Backend);
  Stream S = must(Dev.createStream());
  const auto K = must(Dev.createKernel<Kernel<GlobalDeviceMemory<char>>>(
      MultiKernelLoaderSpec().addHostKernel("k",
                                            [](const HostBlock &, char *) {})));
  const auto Near = must(Dev.allocateDeviceMemory<char>(1)),
             Far = must(Device(&OtherBackend).allocateDeviceMemory<char>(1));
  std::mt19937 Random(1);
  for (int I = 0; I < 10000; ++I) {
    const unsigned Threads = Random() % 6 * 256;
    LaunchConfig Config(Threads,
                        {Random() % 5, 1 + Random() % 2, 1 + Random() % 2});
    Config.setCooperative(Random() % 4 == 0)
        .setProgrammaticDependentLaunch(Random() % 4 == 0);
    if (Random() % 4 == 0)
      Config.setPriority(-1);
    if (Random() % 4 == 0)
      Config.setSharedMemoryCarveout(static_cast<int>(Random() % 150) - 20);
    if (Random() % 4 == 0)
      Config.setClusterSize({Random() % 4, 1 + Random() % 2, 1 + Random() % 2});
    if (Random() % 8 == 0)
      S.thenCopyPeer(Far, Near);
    const GlobalDeviceMemorySlice<char> Choices[] = {
        Near, Near, must(S.allocate<char>(1)),
        Far,  {},   Near.asSlice().slice(2)};
    Backend.Text += consumeAndGetMessage(
        S.thenLaunch(Config, K, Choices[Random() % std::size(Choices)])
            .takeError());
  }
  return Backend.Text;
}

TEST(QuickLaunch, DoesWhatTheCarefulOneDoes) {
  const std::string Quick = launchAtRandom();
  // While a trace is on, every launch is careful.
  struct : TraceListener {
    void onEvent(const TraceEvent &) override {}
  } Listener;
  ASSERT_OK(addTraceListener(Listener));
  const std::string Careful = launchAtRandom();
  ASSERT_OK(removeTraceListener(Listener));
  EXPECT_TRUE(Quick == Careful);
  EXPECT_NE(Quick.find(";success"), std::string::npos);
}

} // namespace
} // namespace streamexecutor::conformance
