//===- CPUDeviceTest.cpp - Reusing and polling a CPU's streams ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CPU/BareStream.h"
#include "CPU/Processes.h"
#include "CPU/QueuePool.h"
#include "streamexecutor/platforms/host/HostPlatformDevice.h"
#include "llvm/Support/Compiler.h"

#include <atomic>
#include <list>

namespace streamexecutor::conformance {
namespace {

/// Counts the threads that have run it, and those of them that have ended.
struct ThreadCensus {
  void operator()() {
    struct Resident {
      explicit Resident(ThreadCensus &Census) : Census(Census) {
        ++Census.Seen;
      }
      ~Resident() { ++Census.Ended; }
      ThreadCensus &Census;
    };
    thread_local const Resident Self(*this);
  }

  std::atomic<size_t> Seen{0}, Ended{0};
};

struct LosableDevice : streamexecutor::host::HostPlatformDevice {
  using HostPlatformDevice::lose;
};

class CPUStreams : public testing::Test {
protected:
  ThreadCensus Census;
  std::unique_ptr<LosableDevice> Backend = std::make_unique<LosableDevice>();
};

TEST_F(CPUStreams, AFewThreadsAreKeptUntilTheDeviceEnds) {
  constexpr size_t Limit = cpu::QueuePool::MaxIdle, Count = Limit + 3;
  for (int Round = 0; Round < 2; ++Round) {
    std::list<BareStream> Live;
    for (size_t I = 0; I < Count; ++I)
      Live.emplace_back(*Backend, /*Priority=*/-Round).call(Census);
  }
  EXPECT_EQ(Census.Seen, 2 * Count - Limit);
  EXPECT_EQ(Census.Ended, Census.Seen - Limit);
  Backend.reset();
  EXPECT_EQ(Census.Ended, Census.Seen);
}

TEST_F(CPUStreams, AKeptStreamHasFinishedItsWork) {
  std::atomic<int> Calls{0};
  auto Count = [&] { ++Calls; };
  for (int I = 1; I <= 1000; ++I) {
    BareStream(*Backend).call(Count);
    ASSERT_EQ(Calls, I);
  }
}

TEST_F(CPUStreams, AForkedChildLeavesTheKeptThreadsAlone) {
  if (LLVM_THREAD_SANITIZER_BUILD)
    GTEST_SKIP() << "ThreadSanitizer lets no child of threads start one";
  BareStream(*Backend).call(Census);
  EXPECT_TRUE(succeedsInForkedChild([&] {
    BareStream(*Backend).hold();
    Backend.reset();
  }));
}

TEST_F(CPUStreams, PollingSeesARunningTask) {
  BareStream S(*Backend);
  EXPECT_TRUE(must(S.query()));
  S.hold();
  for (int I = 0; I < 1000; ++I)
    ASSERT_FALSE(must(S.query()));
  S.release();
  S.pollUntilDone();
}

TEST_F(CPUStreams, PollingAgreesWithWaitsAndEvents) {
  BareStream S(*Backend);
  void *Recorded = must(Backend->createEvent(0));
  for (int I = 0; I < 2000 && !HasFailure(); ++I) {
    S.call(Census);
    must(S.synchronize());
    EXPECT_TRUE(must(S.query()));

    must(Backend->record(S.get(), Recorded));
    must(Backend->queryEvent(Recorded, /*Block=*/true));
    EXPECT_TRUE(must(S.query()));

    must(Backend->record(S.get(), Recorded));
    S.pollUntilDone();
    EXPECT_TRUE(must(Backend->queryEvent(Recorded, /*Block=*/false)));
  }
  Backend->destroy(SE_OBJECT_EVENT, Recorded);
}

TEST_F(CPUStreams, PollingReportsALossOnceTheWorkIsOver) {
  BareStream S(*Backend);
  std::promise<void> Entered, Opener;
  auto Block = [&, Opened = Opener.get_future()] {
    Entered.set_value();
    Opened.wait();
  };
  S.call(Block);
  Entered.get_future().wait();
  Backend->lose("a fault");
  EXPECT_FALSE(must(S.query()));
  Opener.set_value();
  EXPECT_FAILURE(S.synchronize(), DeviceLost, "a fault");
  EXPECT_FAILURE(S.query(), DeviceLost, "a fault");
}

TEST(CPUMemory, SomeButNotAllIsFree) {
  streamexecutor::host::HostPlatformDevice Backend;
  const uint64_t Free = must(Backend.getFreeMemory());
  EXPECT_GT(Free, Backend.getProperties().TotalMemoryBytes >> 10);
  EXPECT_LT(Free, Backend.getProperties().TotalMemoryBytes);
}

} // namespace
} // namespace streamexecutor::conformance
