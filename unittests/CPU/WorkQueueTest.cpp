//===- WorkQueueTest.cpp - A stream that a thread runs --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CPU/WorkQueue.h"
#include "Conformance/Testing.h"
#include "llvm/Support/Compiler.h"

#include <cstring>
#include <future>
#include <vector>

namespace streamexecutor::conformance {
namespace {

TEST(WorkQueue, KeepsOrderAndEachTasksStorage) {
  cpu::WorkQueue Queue;
  ASSERT_OK(Queue.start());
  std::vector<size_t> Order;
  // The sizes range from none to more than a slab.
  for (size_t I = 0; I < 300; ++I) {
    const cpu::TaskList::Storage Extra = {I * I,
                                          llvm::Align(size_t(1) << I % 9)};
    ASSERT_OK(Queue.emplace(Extra, [&](char *Memory) {
      EXPECT_TRUE(llvm::isAddrAligned(Extra.Alignment, Memory));
      std::memset(Memory, char(I), Extra.Bytes);
      return [&Order, I, Stored = llvm::StringRef(Memory, Extra.Bytes)] {
        EXPECT_EQ(Stored.count(char(I)), Stored.size());
        Order.push_back(I);
      };
    }));
  }
  Queue.drain();
  EXPECT_EQ(Order, makeSequence<size_t>(300));
}

TEST(WorkQueue, AcceptsItsLimitAndThenMarksThatMayNotWait) {
  cpu::WorkQueue Queue;
  ASSERT_OK(Queue.start());
  std::promise<void> Entered, Opener;
  ASSERT_OK(Queue.push([&Entered, Opened = Opener.get_future()] {
    Entered.set_value();
    Opened.wait();
  }));
  Entered.get_future().wait();
  size_t Run = 0;
  for (size_t I = 0; I < cpu::MaxQueuedCommands; ++I)
    must(Queue.push([&] { ++Run; }));
  const auto Last = must(Queue.mark(cpu::WhenFull::Proceed));
  EXPECT_FALSE(Last->isReached());
  Opener.set_value();
  Last->wait();
  EXPECT_EQ(Run, cpu::MaxQueuedCommands);
}

TEST(WorkQueue, GoesOnAfterRunningOutOfMemory) {
  if (LLVM_THREAD_SANITIZER_BUILD)
    GTEST_SKIP() << "ThreadSanitizer aborts when an allocation fails";
  cpu::WorkQueue Queue;
  ASSERT_OK(Queue.start());
  int Run = 0;
  EXPECT_FAILURE(Queue.emplace({SIZE_MAX / 4, llvm::Align(1)},
                               [&](char *) { return [&] { Run += 10; }; }),
                 OutOfMemory, "queue a command");
  EXPECT_OK(Queue.push([&] { ++Run; }));
  Queue.drain();
  EXPECT_EQ(Run, 1);
}

} // namespace
} // namespace streamexecutor::conformance
