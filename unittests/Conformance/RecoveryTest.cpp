//===- RecoveryTest.cpp - Abandoning and reopening a device ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Fixture.h"

#include <future>
#include <stdexcept>
#include <thread>

namespace streamexecutor::conformance {
namespace {

class RecoveryFixture : public RunningTest {
protected:
  void SetUp() override {
    RunningTest::SetUp();
    if (IsSkipped())
      return;
    SKIP_UNLESS(Dev->supports(Capability::Recovery));
  }

  /// Opens the device again, which must give another that works.
  Device reopen() const {
    se_device *Opened = nullptr;
    must(toError(se_device_open(GetParam().PlatformName.c_str(),
                                GetParam().Ordinal, &Opened)));
    const auto Fresh = fromC<Device>(Opened);
    EXPECT_TRUE(Fresh != *Dev);
    const auto Data = conformance::upload<uint32_t>(Fresh, {2});
    EXPECT_OK(must(Fresh.createStream())
                  .thenLaunch(1, 1,
                              must(Fresh.createKernel<Step>(getSpec("step"))),
                              Data, 1, 1)
                  .blockHostUntilDone());
    EXPECT_EQ(conformance::download(Fresh, Data), Words{7});
    return Fresh;
  }
};

SE_CONFORMANCE_SUITE(Reopening, RecoveryFixture);
SE_CONFORMANCE_SUITE(NoReopening, DeviceTest);

TEST_P(NoReopening, AbandoningIsUnsupportedAndHarmless) {
  SKIP_UNLESS(!Dev->supports(Capability::Recovery));
  EXPECT_FAILURE(Dev->abandon(), Unsupported, "cannot abandon");
  EXPECT_OK(S.thenFill(allocate<int>(1), 1).blockHostUntilDone());
}

TEST_P(Reopening, AKernelThatNeverEndsIsAbandoned) {
  SKIP_UNLESS(takes(SE_IMAGE_PTX) &&
              Dev->supports(Capability::PinnedArguments));
  const Module M = must(Dev->loadModule(makePTX(R"(
    .entry forever(.param .u64 started) {
      .reg .u64 %p;
      ld.param.u64 %p, [started];
      st.volatile.u32 [%p], 1;
      again: bra again;
    })")));
  auto Started = must(Dev->allocateHostMemory<uint32_t>(1));
  uint32_t *Flag = Started.getPointer();
  *Flag = 0;
  bool HasGoneOn = false;
  ASSERT_OK(S.thenLaunch(64, 100, must(M.getKernel("forever")), Started)
                .thenCallback([&] { HasGoneOn = true; }));
  const auto Abandoned = std::async(std::launch::async, [&] {
    while (!__atomic_load_n(Flag, __ATOMIC_RELAXED))
      std::this_thread::yield();
    EXPECT_OK(Dev->abandon("it hangs"));
  });
  EXPECT_FAILURE(S.blockHostUntilDone(), DeviceLost, "abandoned: it hangs");
  EXPECT_FALSE(HasGoneOn);
  Abandoned.wait();
  reopen();
}

TEST_P(Reopening, OldHandlesStayLost) {
  const auto Data = upload<uint32_t>({1});
  const auto Cached = must(S.allocate<uint32_t>(1));
  const auto K = load<Step>("step");
  ASSERT_OK(se_device_abandon(toC(*Dev), nullptr));
  EXPECT_OK(Dev->abandon("a later reason"));
  const Device Fresh = reopen();
  EXPECT_TRUE(Fresh == reopen());

  EXPECT_FAILURE(S.thenLaunch(1, 1, K, Data, 1, 1).blockHostUntilDone(),
                 DeviceLost, "was abandoned");
  const std::string Message = consumeAndGetMessage(Dev->blockHostUntilDone());
  EXPECT_NE(Message.find("was abandoned"), std::string::npos) << Message;
  EXPECT_EQ(Message.find("a later reason"), std::string::npos) << Message;
  EXPECT_FAILURE(must(Fresh.createStream()).thenFill(Data, 1).takeError(),
                 DeviceMismatch, "another context");
  EXPECT_OK(Fresh.blockHostUntilDone());
}

TEST_P(Reopening, ATrapCostsOnlyTheOldDevice) {
  SKIP_UNLESS(takes(SE_IMAGE_PTX));
  const auto Data = upload<uint32_t>({1});
  EXPECT_FAILURE(
      S.thenLaunch(1, 1, load<Nothing>("fault")).blockHostUntilDone(),
      DeviceLost, "fault");
  const Device Fresh = reopen();
  EXPECT_FAILURE(Dev->blockHostUntilDone(), DeviceLost, "fault");
  // What a lost device holds is never taken for a result.
  EXPECT_FAILURE(
      must(Fresh.createStream())
          .thenCopyPeer(Data, must(Fresh.allocateDeviceMemory<uint32_t>(1)))
          .blockHostUntilDone(),
      DeviceLost, "fault");
}

TEST_P(Reopening, AnExceptionCostsOnlyTheOldDevice) {
  S.thenCallback([] { throw std::runtime_error("out of luck"); });
  EXPECT_FAILURE(S.blockHostUntilDone(), DeviceLost, "out of luck");
  reopen();
  EXPECT_FAILURE(makeStream().blockHostUntilDone(), DeviceLost, "out of luck");
}

TEST_P(Reopening, ACallbackMayAbandon) {
  S.thenCallback([&] { EXPECT_OK(Dev->abandon("enough")); });
  EXPECT_FAILURE(S.blockHostUntilDone(), DeviceLost, "enough");
  reopen();
}

} // namespace
} // namespace streamexecutor::conformance
