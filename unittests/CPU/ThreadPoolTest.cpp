//===- ThreadPoolTest.cpp - Loops spread over the CPUs --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Support/ThreadPool.h"
#include "Conformance/Testing.h"

#include <future>
#include <vector>

namespace streamexecutor::conformance {
namespace {

TEST(ThreadPool, LoopsFinishWhileAnotherBlocksTheWorkers) {
  std::promise<void> Opener;
  const std::shared_future<void> Opened = Opener.get_future();
  auto Blocked = std::async(std::launch::async, [&] {
    ThreadPool::get().forEachRange(
        1000, [Opened](uint64_t, uint64_t) { Opened.wait(); });
  });
  runOnThreads(8, [](unsigned) {
    for (size_t Count = 0; Count < 100; ++Count) {
      std::vector<int> Visits(Count);
      ThreadPool::get().forEachRange(Count, [&](uint64_t Begin, uint64_t End) {
        for (; Begin != End; ++Begin)
          ++Visits[Begin];
      });
      EXPECT_EQ(Visits, std::vector<int>(Count, 1));
    }
  });
  Opener.set_value();
  Blocked.get();
}

} // namespace
} // namespace streamexecutor::conformance
