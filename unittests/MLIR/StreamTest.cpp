//===- StreamTest.cpp - Streams, events, threads and devices --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "MLIR/Fixture.h"
#include "streamexecutor-c/Trace.h"

#include <set>
#include <thread>

namespace streamexecutor::mgpu {
namespace {

/// Counts the runtime's streams that have launched.
class StreamCounter {
public:
  StreamCounter() { EXPECT_FALSE(se_trace_add_listener(note, this)); }

  size_t finish() {
    EXPECT_FALSE(se_trace_remove_listener(this));
    return Seen.size();
  }

private:
  static void note(void *Self, const se_trace_event *Event) {
    if (Event->kind == SE_TRACE_LAUNCH)
      static_cast<StreamCounter *>(Self)->Seen.insert(Event->stream_id);
  }

  std::set<uint64_t> Seen;
};

TEST_F(MLIR, OneKeptStreamDoesWhatANewOneForEachLaunchDoes) {
  const Words First = makeWords(100), Values = makeWords(40);
  uint32_t *Kept = upload(First), *Plain = upload(First);
  StreamCounter OfKept;
  for (const uint32_t Value : Values)
    stepAndWait(Module, Kept, 100, Value);
  EXPECT_EQ(OfKept.finish(), 1U);

  StreamCounter OfPlain;
  std::vector<void *> Streams;
  for (const uint32_t Value : Values) {
    launchStep(Module, Streams.emplace_back(mgpuStreamCreate()), Plain, 100,
               Value);
    mgpuStreamSynchronize(Streams.back());
  }
  EXPECT_EQ(OfPlain.finish(), Values.size());
  for (void *Each : Streams)
    mgpuStreamDestroy(Each);
  EXPECT_EQ(download(Kept, 100), download(Plain, 100));
  EXPECT_EQ(download(Kept, 100), afterSteps(First, Values));
}

TEST_F(MLIR, ABusyStreamFinishesItsWorkAndIsNotKept) {
  uint32_t *Data = upload(makeWords(Many)), *Other = upload({1});
  StreamCounter Counter;
  void *Busy = mgpuStreamCreate(), *Done = mgpuEventCreate();
  const Words Values = keepBusy(Busy, Data);
  mgpuEventRecord(Done, Busy);
  mgpuStreamDestroy(Busy);
  stepAndWait(Module, Other, 1, 0);
  mgpuEventSynchronize(Done);
  mgpuEventDestroy(Done);
  EXPECT_EQ(download(Data, Many), afterSteps(makeWords(Many), Values));
  EXPECT_EQ(Counter.finish(), 2U);
}

TEST_F(MLIR, AnEventOrdersTwoStreams) {
  uint32_t *Data = upload(makeWords(Many));
  void *First = mgpuStreamCreate(), *Second = mgpuStreamCreate(),
       *Between = mgpuEventCreate();
  // Before its first record, it stands for no work.
  mgpuEventSynchronize(Between);
  const Words Values = keepBusy(First, Data);
  mgpuEventRecord(Between, First);
  mgpuStreamWaitEvent(Second, Between);
  mgpuEventDestroy(Between);
  EXPECT_EQ(download(Data, Many, Second), afterSteps(makeWords(Many), Values));
  mgpuStreamDestroy(First);
  mgpuStreamDestroy(Second);
}

TEST_F(MLIR, SeveralThreadsMayTakeOneStreamForAnEvent) {
  uint32_t *Data = upload(makeWords(Many));
  void *Token = mgpuStreamCreate();
  const Words Wanted = afterSteps(makeWords(Many), keepBusy(Token, Data));
  auto Consume = [&] {
    void *Own = mgpuStreamCreate();
    mgpuStreamWaitEvent(Own, Token);
    const Words Seen = download(Data, Many, Own);
    mgpuEventDestroy(Token);
    mgpuStreamDestroy(Own);
    EXPECT_EQ(Seen, Wanted);
  };
  std::thread Other(Consume);
  Consume();
  Other.join();
  Consume();
}

TEST_F(MLIR, ThreadsLaunchAndAllocateAtOnce) {
  std::vector<std::thread> Threads;
  for (uint32_t Value = 1; Value <= 4; ++Value)
    Threads.emplace_back([this, Value] {
      for (int Round = 0; Round < 20; ++Round) {
        void *Data = mgpuMemAlloc(400, nullptr, false);
        mgpuMemcpy(Data, makeWords(100).data(), 400, nullptr);
        void *Own = mgpuModuleLoadJIT(Kernels.c_str(), 2);
        stepAndWait(Own, Data, 100, Value);
        mgpuModuleUnload(Own);
        stepAndWait(Module, Data, 100, 9);
        EXPECT_EQ(download(Data, 100), afterSteps(makeWords(100), {Value, 9}));
        mgpuMemFree(Data, nullptr);
      }
    });
  for (std::thread &Each : Threads)
    Each.join();
}

TEST_F(MLIR, AModuleAndItsDataFollowTheDefaultDevice) {
  if (!hasDevice(1))
    GTEST_SKIP() << "there is no second device";
  uint32_t *Near = upload(makeWords(Many));
  void *NearStream = mgpuStreamCreate();
  mgpuSetDefaultDevice(1);
  uint32_t *Far = upload(Words(Many));
  void *FarStream = mgpuStreamCreate(), *Between = mgpuEventCreate();
  Words Values = keepBusy(NearStream, Near);
  mgpuEventRecord(Between, NearStream);
  mgpuStreamWaitEvent(FarStream, Between);
  mgpuMemcpy(Far, Near, Many * sizeof(uint32_t), FarStream);
  launchStep(Module, FarStream, Far, Many, Values.emplace_back(77));
  mgpuStreamSynchronize(FarStream);
  EXPECT_EQ(download(Far, Many, NearStream),
            afterSteps(makeWords(Many), Values));
  // Another thread is still on device 0.
  std::thread([&] { stepAndWait(Module, Near, 1, 0); }).join();

  collectErrors();
  stepAndWait(Module, Near, 1, 0);
  expectErrors({"device mismatch"});
  mgpuSetDefaultDevice(0);
  mgpuEventDestroy(Between);
  mgpuStreamDestroy(NearStream);
  mgpuStreamDestroy(FarStream);
}

TEST_F(MLIR, WrongTokensAndDevicesAreErrors) {
  void *Gone = mgpuStreamCreate(), *Event = mgpuEventCreate();
  uint64_t Foreign = 0;
  mgpuStreamDestroy(Gone);
  collectErrors();
  mgpuStreamSynchronize(Gone);
  mgpuStreamSynchronize(Event);
  mgpuStreamSynchronize(&Foreign);
  mgpuEventDestroy(Event);
  mgpuEventDestroy(Event);
  mgpuStreamDestroy(nullptr);
  mgpuSetDefaultDevice(-1);
  mgpuSetDefaultDevice(99);
  expectErrors({"mgpuStreamSynchronize", "already destroyed", "is an event",
                "not one that this library made", "mgpuEventDestroy",
                "already destroyed", "default stream", "no device -1", "99"});
}

} // namespace
} // namespace streamexecutor::mgpu
