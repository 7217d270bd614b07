//===- PlatformTest.cpp - A device that checks its kernels ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Fixture.h"

#include "streamexecutor/platforms/host/HostPlatformDevice.h"

#include <thread>

namespace streamexecutor::conformance {
namespace {

/// Notes what it is told, and finds whatever the test has planted.
struct CheckingDevice final : streamexecutor::host::HostPlatformDevice {
  CheckingDevice() { Properties.Capabilities |= SE_CAPABILITY_CHECKS; }

  void setCheck(const SE_Check *New) override { Check = New; }
  void noteBuffer(const SE_BufferNote &Note) override {
    Notes.push_back(std::to_string(Note.Memory.Bytes) + " " +
                    (Note.Event == SE_BUFFER_MADE ? Note.Origin : "dropped"));
  }
  Expected<void *> allocate(SE_ObjectKind Kind, size_t Bytes) override {
    LatestBytes = Bytes;
    return HostPlatformDevice::allocate(Kind, Bytes);
  }
  Error copy(void *Stream, const SE_Copy &Copy) override {
    reportPlanted();
    return HostPlatformDevice::copy(Stream, Copy);
  }
  Error launch(void *Stream, const SE_Launch &Launch) override {
    Arguments.assign(Check->Arguments,
                     Check->Arguments + Launch.Arguments->Count);
    reportPlanted();
    return HostPlatformDevice::launch(Stream, Launch);
  }
  using HostPlatformDevice::lose;

  void reportPlanted() {
    for (const char *Text : std::exchange(Planted, {})) {
      const SE_Finding Found = {sizeof(Found), "planted", Text, Text};
      std::thread([&] { Check->Report(Check->Tag, &Found); }).join();
    }
  }

  const SE_Check *Check = nullptr;
  std::vector<const char *> Planted;
  std::vector<SE_CheckedArgument> Arguments;
  std::vector<std::string> Notes;
  size_t LatestBytes = 0;
};

struct OnCheckingDevice : testing::Test {
  void launchOn(Stream &On) {
    On.thenLaunch(1, 1, K, X.asSlice().slice(1, 2), 0, Y);
  }

  CheckingDevice Backend;
  const Device Dev{&Backend};
  Stream A = must(Dev.createStream()), B = must(Dev.createStream());
  const Ints X = must(A.allocate<int>(5)), Y = must(A.allocate<int>(3));
  const Kernel<Ints, int, ConstInts> K =
      must(Dev.createKernel<Kernel<Ints, int, ConstInts>>(
          MultiKernelLoaderSpec().addHostKernel(
              "k", [](const HostBlock &, int *, int, const int *) {})));
};

TEST_F(OnCheckingDevice, TheWaitThatCoversAFindingReportsIt) {
  const Event Before = must(Dev.createEvent()), After = must(Dev.createEvent());
  A.thenRecord(Before);
  Backend.Planted = {"second", "first", "second"};
  launchOn(A);
  A.thenRecord(After);
  EXPECT_EQ(Backend.Check, nullptr);
  EXPECT_OK(B.thenWait(Before).blockHostUntilDone());
  const std::string Message =
      consumeAndGetMessage(B.thenWait(After).blockHostUntilDone());
  EXPECT_LT(Message.find("\nplanted: first\n  in thenLaunch of k at"),
            Message.find("\nplanted: second"));
  EXPECT_EQ(llvm::StringRef(Message).count("planted: "), 2U) << Message;
  EXPECT_OK(A.blockHostUntilDone());
}

TEST_F(OnCheckingDevice, ASynchronousCopyReportsItsOwnFinding) {
  Backend.Planted = {"copied"};
  EXPECT_FAILURE(Dev.synchronousCopyH2D(std::vector<int>(3), Y), Hazard,
                 "copied\n  in synchronousCopyH2D at");
}

TEST_F(OnCheckingDevice, AFindingGoesBeforeTheLossOfTheDevice) {
  Backend.Planted = {"fatal"};
  launchOn(A);
  Backend.lose("a trap");
  EXPECT_FAILURE(B.blockHostUntilDone(), DeviceLost, "a trap");
  EXPECT_FAILURE(A.thenFill(X, 0).blockHostUntilDone(), Hazard, "fatal");
  consumeError(A.takeError());
  EXPECT_FAILURE(A.blockHostUntilDone(), DeviceLost, "a trap");
}

TEST_F(OnCheckingDevice, ADestructorLeavesItsFindingsToTheNextWait) {
  Backend.Planted = {"orphan"};
  launchOn(A);
  A = Stream();
  EXPECT_FAILURE(B.blockHostUntilDone(), Hazard, "orphan");
}

TEST_F(OnCheckingDevice, BoundsAreTheBufferOrTheInferredSlice) {
  auto Describe = [&] {
    std::string Text;
    for (const SE_CheckedArgument &Each : Backend.Arguments)
      Text += std::to_string(Each.Bounds.Bytes) + "/" +
              std::to_string(Each.Flags) + " ";
    return Text;
  };
  launchOn(A);
  EXPECT_EQ(Describe(), "20/0 0/0 12/1 ");
  Graph InOrder, Inferred(Schedule::Inferred);
  A.thenReplay(Inferred, [&](Stream &Body) { launchOn(Body); });
  EXPECT_EQ(Describe(), "8/2 0/0 12/3 ");
  A.thenReplay(InOrder, [&](Stream &Body) { launchOn(Body); });
  EXPECT_EQ(Describe(), "20/0 0/0 12/1 ");
  must(K.declareUses(
      {ParameterUse::Read, ParameterUse::None, ParameterUse::Write}));
  launchOn(A);
  EXPECT_EQ(Describe(), "20/1 0/0 12/0 ");
  EXPECT_OK(A.blockHostUntilDone());
}

TEST_F(OnCheckingDevice, EachBufferIsAnAllocationThatItHearsOf) {
  Backend.Notes.clear();
  Gate Held(A);
  const unsigned Line = __LINE__;
  A.thenFill(must(A.allocate<char>(7)), 'x');
  EXPECT_EQ(Backend.LatestBytes, 7U);
  EXPECT_EQ(Backend.Notes, (std::vector<std::string>{
                               "7 allocated " + at(Line + 1), "7 dropped"}));
  Graph G;
  A.thenReplay(G, [](Stream &Body) {
    for (const size_t Bytes : {100, 90})
      Body.thenFill(must(Body.allocate<char>(Bytes)), 'x');
  });
  EXPECT_EQ(Backend.LatestBytes, 90U);
}

} // namespace
} // namespace streamexecutor::conformance
