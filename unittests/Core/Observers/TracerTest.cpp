//===- TracerTest.cpp - Listeners and other threads -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Testing.h"
#include "streamexecutor/Trace.h"
#include "streamexecutor/platforms/host/HostPlatformDevice.h"

namespace streamexecutor::conformance {
namespace {

class Tracing : public testing::Test, TraceListener {
protected:
  void SetUp() override { must(addTraceListener(*this)); }
  void TearDown() override { must(removeTraceListener(*this)); }
  void onEvent(const TraceEvent &Event) override { Listen(Event); }

  void fillAndWait(size_t Bytes) const {
    EXPECT_OK(must(Dev.createStream())
                  .thenFill(Data.asSlice().slice(0, Bytes), 0)
                  .blockHostUntilDone());
  }

  streamexecutor::host::HostPlatformDevice Backend;
  const Device Dev{&Backend};
  const GlobalDeviceMemory<char> Data = must(Dev.allocateDeviceMemory<char>(8));
  std::function<void(const TraceEvent &)> Listen;
};

TEST_F(Tracing, AListenerHoldsUpNoOtherThread) {
  std::vector<size_t> Seen;
  Listen = [&](const TraceEvent &Event) {
    if (Event.Bytes == 1)
      runOnThreads(1, [&](unsigned) { fillAndWait(2); });
    Seen.push_back(Event.Bytes);
  };
  Stream S = must(Dev.createStream());
  EXPECT_OK(S.thenFill(Data.asSlice().slice(0, 1), 0).blockHostUntilDone());
  // Nor does the other thread keep this one delivering.
  EXPECT_EQ(Seen, std::vector<size_t>{1});
  EXPECT_OK(flushTrace());
  EXPECT_EQ(Seen, (std::vector<size_t>{1, 2}));
}

TEST_F(Tracing, FlushDeliversEachEventOnce) {
  std::atomic<size_t> Counts[4] = {}, Inside{0};
  Listen = [&](const TraceEvent &Event) {
    EXPECT_EQ(Inside++, 0U);
    ++Counts[Event.Bytes - 1];
    --Inside;
  };
  runOnThreads(4, [&](unsigned Thread) {
    Stream S = must(Dev.createStream());
    const auto Own = must(S.allocate<char>(Thread + 1));
    for (size_t Round = 1; Round <= 50; ++Round) {
      S.thenFill(Own, 0).thenFill(Own, 1);
      EXPECT_OK(flushTrace());
      EXPECT_EQ(Counts[Thread], 2 * Round);
    }
  });
}

} // namespace
} // namespace streamexecutor::conformance
