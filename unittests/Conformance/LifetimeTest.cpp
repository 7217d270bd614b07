//===- LifetimeTest.cpp - Objects that go at any time ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Fixture.h"

#include <sys/wait.h>
#include <unistd.h>

namespace streamexecutor::conformance {
namespace {

SE_CONFORMANCE_SUITE(Lifetime, RunningTest);

TEST_P(Lifetime, QueuedWorkKeepsItsBufferAndKernel) {
  const auto Out = upload(Words(1024, 0));
  auto In = upload(Words(1024, 7));
  auto K = load<Blend>("blend");
  Gate Closed(S);
  S.thenLaunch(256, 4, K, Out, In, 1024);
  In = {};
  K = {};
  In = upload(Words(1024, 99));
  Closed.open();
  EXPECT_EQ(download(Out), Words(1024, 7));
}

TEST_P(Lifetime, SliceOutlivesItsBuffer) {
  const GlobalDeviceMemorySlice<uint32_t> Tail =
      upload(Words{1, 2, 3}).asSlice().slice(1);
  EXPECT_EQ(download(Tail), (Words{2, 3}));
}

TEST_P(Lifetime, MoveAssignmentOverLiveObjects) {
  const Device Kept = *std::exchange(Dev, std::nullopt);
  auto Data = conformance::upload(Kept, Words{1});
  auto K = must(Kept.createKernel<Step>(getSpec("step")));
  const auto View = Data.asSlice();
  S.thenLaunch(1, 1, K, Data, 1, 1);
  Data = conformance::upload(Kept, Words{2});
  K = must(Kept.createKernel<Step>(getSpec("step")));
  S = must(Kept.createStream());
  S.thenLaunch(1, 1, K, Data, 1, 1);
  EXPECT_EQ(conformance::download(Kept, View), Words{4});
  EXPECT_EQ(conformance::download(Kept, Data), Words{7});
}

TEST_P(Lifetime, EmptyObjectsAreErrors) {
  const auto K = load<Step>("step");
  const auto Data = allocate<uint32_t>(1);
  EXPECT_FAILURE(S.thenLaunch(1, 1, Step(), Data, 1, 0), InvalidArgument,
                 "kernel was moved from");
  EXPECT_FAILURE(S.thenLaunch(1, 1, K, Global<uint32_t>(), 1, 0),
                 InvalidArgument, "argument 0", "moved from");
  EXPECT_FAILURE(S.thenRecord(Event()), InvalidArgument,
                 "event was moved from");
  EXPECT_FAILURE(Module().getKernel("k"), InvalidArgument,
                 "module was moved from");
  EXPECT_FAILURE(Stream().thenLaunch(1, 1, K, Data, 1, 0).blockHostUntilDone(),
                 InvalidArgument, "stream was moved from");
  EXPECT_FAILURE(Stream().allocate<int>(1), InvalidArgument,
                 "stream was moved from");
}

TEST_P(Lifetime, ExitWithStaticObjectsAndWorkInFlight) {
  auto Run = [&] {
    // The first two are made before the objects that they come to hold.
    static Stream Early;
    static Graph G;
    static const auto K = load<Step>("step");
    static const auto Data = allocate<uint32_t>(1 << 16);
    static const auto Pinned = must(Dev->allocateHostMemory<int>(1));
    Early = makeStream();
    for (Stream *On : {&Early, &S})
      On->thenReplay(G, [&](Stream &Body) {
        for (int I = 0; I < 100; ++I)
          Body.thenLaunch(256, 256, K, Data, 1 << 16, 1);
      });
  };
  EXPECT_CLEAN_EXIT(Run);
}

TEST_P(Lifetime, ForkedChildGetsErrors) {
  const auto K = load<Nothing>("nothing");
  auto Data = allocate<int>(1);
  ASSERT_OK(S.thenLaunch(1, 1, K).thenFill(Data, 1).blockHostUntilDone());
  const pid_t Child = fork();
  if (Child == 0) {
    EXPECT_FAILURE(S.thenLaunch(1, 1, K), DriverUnavailable, "forked");
    EXPECT_FAILURE(S.blockHostUntilDone(), DriverUnavailable, "forked");
    EXPECT_FAILURE(Dev->createStream(), DriverUnavailable, "forked");
    Data = {};
    S = {};
    _exit(HasFailure());
  }
  int Status = -1;
  waitpid(Child, &Status, 0);
  EXPECT_EQ(Status, 0);
}

TEST_P(Lifetime, CallbackThatThrowsLosesTheDevice) {
  auto Run = [&] {
    const auto Data = allocate<int>(1);
    bool HasRun = false;
    S.thenCallback([] {
       throw std::runtime_error("out of luck");
     }).thenCallback([&] { HasRun = true; });
    EXPECT_FAILURE(S.blockHostUntilDone(), DeviceLost, "out of luck",
                   "LifetimeTest.cpp");
    EXPECT_FALSE(HasRun);
    EXPECT_FAILURE(Dev->synchronousCopyH2D({1}, Data), DeviceLost,
                   "out of luck");
    S = {};
  };
  EXPECT_CLEAN_EXIT(Run);
}

TEST_P(Lifetime, TrapLosesTheDevice) {
  SKIP_UNLESS(takes(SE_IMAGE_PTX));
  auto Run = [&] {
    const auto Data = allocate<int>(1), Cached = must(S.allocate<int>(1));
    Stream Second = makeStream();
    S.thenLaunch(1, 1, load<Nothing>("fault")).thenFill(Data, 1);
    EXPECT_FAILURE(S.blockHostUntilDone(), DeviceLost, "fault",
                   "LifetimeTest.cpp");
    EXPECT_FAILURE(S.takeError(), DeviceLost, "fault");
    EXPECT_FALSE(S.isOK());
    EXPECT_FAILURE(Second.thenFill(Data, 2).blockHostUntilDone(), DeviceLost,
                   "lost");
    S = {};
  };
  EXPECT_CLEAN_EXIT(Run);
}

TEST_P(Lifetime, ALossThatOnlyTheRuntimeSawIsReportedByTheNextWait) {
  SKIP_UNLESS(takes(SE_IMAGE_PTX));
  auto Run = [&] {
    S.thenLaunch(1, 1, load<Nothing>("fault"));
    // This waits, and has no way to report what it learns.
    S = {};
    EXPECT_FAILURE(Dev->blockHostUntilDone(), DeviceLost, "lost");
  };
  EXPECT_CLEAN_EXIT(Run);
}

TEST_P(Lifetime, AWaitForManyStreamsReportsAnEarlierLoss) {
  SKIP_UNLESS(takes(SE_IMAGE_PTX));
  auto Run = [&] {
    Stream Second = makeStream();
    S.thenLaunch(1, 1, load<Nothing>("fault"));
    EXPECT_FAILURE(S.blockHostUntilDone(), DeviceLost, "fault");
    EXPECT_FAILURE(Dev->blockHostUntilDone(), DeviceLost, "lost");
    S = {};
  };
  EXPECT_CLEAN_EXIT(Run);
}

} // namespace
} // namespace streamexecutor::conformance
