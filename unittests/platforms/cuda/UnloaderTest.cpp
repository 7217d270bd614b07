//===- UnloaderTest.cpp - Dropping code waits for no stream ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Fixture.h"
#include "streamexecutor/PlatformDevice.h"

#include <cstdlib>
#include <future>
#include <optional>
#include <string>

namespace streamexecutor::conformance {
namespace {

using CUDAUnloader = CUDATest;

TEST_F(CUDAUnloader, AWaitThatDropsAKernelIgnoresOtherStreams) {
  Stream Other = must(Dev->createStream());
  std::optional<Nothing> K = loadUnkept();
  const auto Data = upload(*Dev, Words{1});
  S.thenLaunch(1, 1, *K).thenFill(Data, 4);
  const Gate Closed(Other);
  K.reset();
  EXPECT_OK(S.blockHostUntilDone());
  EXPECT_EQ(download(*Dev, Data), Words{4});
}

TEST_F(CUDAUnloader, AFailingAllocationDoesNotWaitForMereCode) {
  std::optional<Nothing> K = loadUnkept();
  const Gate Closed(S);
  K.reset();
  EXPECT_FAILURE(
      Dev->getPlatformDevice().allocate(
          SE_OBJECT_DEVICE_MEMORY, 2 * Dev->getProperties().TotalMemoryBytes),
      OutOfMemory, "cuMemAlloc");
}

TEST_F(CUDAUnloader, VariablesAreGivenBackBeforeAnAllocationFails) {
  const size_t Bytes = Dev->getProperties().TotalMemoryBytes / 5 * 3;
  if (Bytes > size_t(1) << 30)
    GTEST_SKIP() << "it needs a device that one variable can fill";
  std::optional<Module> Large = must(Dev->loadModule(
      makePTX(".global .u8 large[" + std::to_string(Bytes) + "];")));
  EXPECT_OK(Large->getVariable<char>("large"));
  Gate Closed(S);
  Large.reset();
  auto Allocating = startInContext([&] {
    PlatformDevice &Backend = Dev->getPlatformDevice();
    Backend.destroy(SE_OBJECT_DEVICE_MEMORY,
                    must(Backend.allocate(SE_OBJECT_DEVICE_MEMORY, Bytes)));
  });
  EXPECT_TRUE(staysBlocked(Allocating));
  Closed.open();
  Allocating.get();
}

TEST_F(CUDAUnloader, TheProcessMayEndDuringAnUnload) {
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  auto DropAndExit = [&] {
    std::optional<Nothing> K = loadUnkept();
    // Exit handlers run in reverse, so this one opens the gate before the
    // platform's waits for the unload.
    static std::promise<void> Opener;
    std::atexit([] { Opener.set_value(); });
    S.thenCallback([Opened = Opener.get_future()] { Opened.wait(); });
    K.reset();
    std::exit(0);
  };
  EXPECT_EXIT(DropAndExit(), testing::ExitedWithCode(0), "");
}

} // namespace
} // namespace streamexecutor::conformance
