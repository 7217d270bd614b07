//===- SettingsTest.cpp - Time limits, capabilities and targets -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Fixture.h"

namespace streamexecutor::conformance {
namespace {

/// Settings are read when the platform starts.
void expectWithSetting(const char *Name, const char *Value,
                       const std::function<void()> &Body) {
  expectInFreshProcess([&] {
    setenv(Name, Value, 1);
    Body();
  });
}

/// A kernel that writes \p Value, once it has run \p Work.
std::string makeWriter(int Value, const char *Target, const char *Work = "") {
  return makePTX(
      ".entry k(.param .u64 p) { .reg .u64 %p; ld.param.u64 %p, [p];" +
          (Work + ("st.u32 [%p], " + std::to_string(Value))) + "; }",
      Target, "8.8");
}

/// The value that the form which \p Dev takes of \p Spec writes.
int runBestForm(const Device &Dev, const MultiKernelLoaderSpec &Spec) {
  const auto Out = upload<int>(Dev, {0});
  must(must(Dev.createStream())
           .thenLaunch(1, 1, must(Dev.createKernel<Kernel<Global<int>>>(Spec)),
                       Out)
           .blockHostUntilDone());
  return download(Dev, Out)[0];
}

constexpr const char *NewerInstruction = "tcgen05.fence::before_thread_sync;";

TEST_F(PTXOnCPU, ATimeLimitAbandonsAKernelThatNeverEnds) {
  expectWithSetting("SE_PTX_CPU_TIMEOUT", "0.05", [] {
    // The second runs on a fresh device, which has the limit too.
    for (const char *Body :
         {"again: bra again;", "again: ld.volatile.u32 %v, [%p]; setp.eq.u32 "
                               "%q, %v, 0; @%q bra again;"})
      EXPECT_FAILURE(run(Body), DeviceLost, "kernel 'k' was abandoned",
                     "0.05 s of SE_PTX_CPU_TIMEOUT");
  });
}

TEST_F(PTXOnCPU, ATimeLimitStopsACallerWithItsRoutine) {
  expectWithSetting("SE_PTX_CPU_TIMEOUT", "0.05", [] {
    // It never gives its result, so the store after it has no address.
    for (const std::string Endless :
         {"again: bra again;", "call (%r), f, (%n); call (%r), f, (%n);"})
      EXPECT_FAILURE(run("call (%p), f, (60); st.u32 [%p], 1;",
                         ".func (.reg .u64 %r) f(.reg .u32 %n) { .reg .pred "
                         "%q; mov.u64 %r, 0;"
                         "setp.eq.u32 %q, %n, 0; @%q ret; sub.u32 %n, %n, 1; "
                         "call (%r), f, (%n);" +
                             Endless + "}"),
                     DeviceLost, "kernel 'k' was abandoned");
  });
}

TEST_F(PTXOnCPU, ATimeLimitSparesKernelsThatEnd) {
  expectWithSetting("SE_PTX_CPU_TIMEOUT", "1000", [] {
    expectResults("mov.u32 %v, %t;", [](unsigned Thread) { return Thread; });
    // Dropping the device stops its timer, and does not wait for the limit.
    EXPECT_OK(open().abandon());
    EXPECT_OK(run(""));
  });
}

TEST_F(PTXOnCPU, AWrongSettingIsNamed) {
  for (const auto &Setting : {std::pair("SE_PTX_CPU_TIMEOUT", "-1"),
                              {"SE_PTX_CPU_TIMEOUT", "5s"},
                              {"SE_PTX_CPU_TIMEOUT", "nan"},
                              {"SE_PTX_CPU_CAPABILITY", "80"},
                              {"SE_PTX_CPU_CAPABILITY", "8.10"},
                              {"SE_PTX_CPU_CAPABILITY", "0.0"}})
    expectWithSetting(Setting.first, Setting.second, [&] {
      const std::string Message = consumeAndGetMessage(
          PlatformManager::getPlatformByName("ptx-cpu").takeError());
      EXPECT_NE(Message.find(std::string(Setting.first) + " is '" +
                             Setting.second + "', not a"),
                std::string::npos)
          << Message;
    });
}

TEST_F(PTXOnCPU, ASettingPicksTheCapabilityAndSoTheForm) {
  const std::string Old = makeWriter(75, "sm_75"),
                    Hopper = makeWriter(90, "sm_90a"),
                    New = makeWriter(120, "sm_120a");
  MultiKernelLoaderSpec Spec;
  Spec.addCUDAPTXInMemory("k", {{{7, 5}, Old.c_str()},
                                {{9, 0}, Hopper.c_str()},
                                {{12, 0}, New.c_str()}});
  expectWithSetting("SE_PTX_CPU_CAPABILITY", "8.6", [&] {
    EXPECT_EQ(open().getProperties().ComputeCapabilityMajor, 8U);
    EXPECT_EQ(open().getProperties().ComputeCapabilityMinor, 6U);
    EXPECT_FALSE(open().supports(Capability::TensorMaps));
    EXPECT_EQ(runBestForm(open(), Spec), 75);
  });
  expectWithSetting("SE_PTX_CPU_CAPABILITY", "",
                    [&] { EXPECT_EQ(runBestForm(open(), Spec), 90); });
  expectWithSetting("SE_PTX_CPU_CAPABILITY", "12.0",
                    [&] { EXPECT_EQ(runBestForm(open(), Spec), 120); });
}

TEST_F(PTXOnCPU, TakesTheNearestLaterFormThatRuns) {
  const std::string Refused = makeWriter(100, "sm_100a", NewerInstruction),
                    Near = makeWriter(103, "sm_103f"),
                    Far = makeWriter(120, "sm_120");
  EXPECT_EQ(runBestForm(open(), MultiKernelLoaderSpec().addCUDAPTXInMemory(
                                    "k", {{{10, 0}, Refused.c_str()},
                                          {{10, 3}, Near.c_str()},
                                          {{12, 0}, Far.c_str()}})),
            103);
  EXPECT_FAILURE(open().createKernel<Kernel<Global<int>>>(
                     MultiKernelLoaderSpec().addCUDAPTXInMemory("k", {})),
                 Unsupported, "no PTX is given");
}

TEST_F(PTXOnCPU, ALaterModuleLosesOnlyTheKernelsThatNeedMore) {
  for (const auto &[Target, Version] :
       {std::pair("sm_100a", "8.8"), {"sm_120f", "9.4"}, {"sm_150", "12.1"}}) {
    const Module M = must(open().loadModule(
        makePTX(std::string(".entry plain() { ret; } .entry newer() { ") +
                    NewerInstruction + " }",
                Target, Version)));
    EXPECT_OK(must(open().createStream())
                  .thenLaunch(1, 1, must(M.getKernel("plain")))
                  .blockHostUntilDone());
    EXPECT_FAILURE(M.getKernel("newer"), Unsupported, "tcgen05.fence", "line");
  }
}

} // namespace
} // namespace streamexecutor::conformance
