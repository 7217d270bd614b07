//===- ForkTest.cpp - The child of a fork meets no lock -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CPU/Processes.h"
#include "Conformance/Testing.h"
#include "streamexecutor/platforms/host/HostPlatformDevice.h"

#include <thread>
#include <unistd.h>

namespace streamexecutor::conformance {
namespace {

TEST(Fork, ChildIsNotHeldUpByTheParentsThreads) {
  if (LLVM_ADDRESS_SANITIZER_BUILD || LLVM_THREAD_SANITIZER_BUILD)
    GTEST_SKIP() << "the sanitizer's allocator may be locked in the child";
  streamexecutor::host::HostPlatformDevice Backend;
  const Device Dev(&Backend);
  Stream Failed = must(Dev.createStream()), Sound = must(Dev.createStream());
  const Event E = must(Dev.createEvent());
  Graph G;
  Failed.thenCallback(nullptr);

  // Makes the calls that take a lock in the parent, and that a child may make.
  auto Call = [&] {
    consumeError(Failed.getStatus());
    Failed.thenRecord(E).trimCache();
    Sound.thenReplay(G, [](Stream &) {});
    consumeError(Sound.takeError());
    Sound.getCacheStatistics();
    G.getStatistics();
    return Device(&Backend).getName() == "host";
  };
  std::atomic<bool> IsOver{false};
  std::thread Busy([&] {
    while (!IsOver)
      Call();
  });
  for (int Round = 0; Round < 50 && !HasFailure(); ++Round)
    EXPECT_TRUE(succeedsInForkedChild([&] { _exit(!Call()); }));
  IsOver = true;
  Busy.join();
}

} // namespace
} // namespace streamexecutor::conformance
