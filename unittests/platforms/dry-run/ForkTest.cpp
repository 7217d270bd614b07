//===- ForkTest.cpp - A dry run in the child of a fork --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CPU/Processes.h"
#include "Conformance/Testing.h"
#include "streamexecutor/platforms/dry-run/DryRun.h"

#include <atomic>
#include <cstdlib>
#include <thread>
#include <unistd.h>

namespace streamexecutor::conformance {
namespace {

TEST(DryRunFork, ChildGetsAReportThoughAnotherThreadWasReadingIt) {
  if (LLVM_ADDRESS_SANITIZER_BUILD || LLVM_THREAD_SANITIZER_BUILD)
    GTEST_SKIP() << "the sanitizer's allocator may be locked in the child";
  auto Backend = dryrun::createDevice();
  const Device Dev(Backend.get());
  Stream S = must(Dev.createStream());
  constexpr size_t Count = 10000;
  for (size_t I = 0; I < Count; ++I)
    S.thenCallback([] {});
  const size_t Operations = must(dryrun::getReport(Dev)).Operations.size();
  ASSERT_GE(Operations, Count);

  std::atomic<bool> IsDone{false};
  std::thread Reader([&] {
    while (!IsDone)
      must(dryrun::getReport(Dev));
  });
  for (int I = 0; I < 20 && !HasFailure(); ++I)
    EXPECT_TRUE(succeedsInForkedChild([&] {
      if (must(dryrun::getReport(Dev)).Operations.size() != Operations)
        _exit(1);
      Backend.reset();
    }));
  IsDone = true;
  Reader.join();
}

TEST(DryRunFork, ChildDoesNotWriteTheReport) {
  expectInFreshProcess([] {
    const TemporaryDirectory Directory;
    setenv("SE_DRY_RUN_REPORT", Directory.getPath("report").c_str(), 1);
    // The child ends here, after the report's handler, and so skips the leak
    // check of a sanitizer.
    static const pid_t Parent = getpid();
    std::atexit([] {
      if (getpid() != Parent)
        _exit(0);
    });
    must(must(PlatformManager::getPlatformByName("dry-run"))->getDevice(0));
    EXPECT_TRUE(succeedsInForkedChild([] { std::exit(0); }));
    EXPECT_EQ(Directory.read("report"), "");
  });
}

} // namespace
} // namespace streamexecutor::conformance
