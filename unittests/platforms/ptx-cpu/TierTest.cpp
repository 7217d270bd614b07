//===- TierTest.cpp - Code that changes while it runs ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Fixture.h"
#include "llvm/Support/FormatVariadic.h"

namespace streamexecutor::conformance {
namespace {

/// Makes a kernel too long to be compiled at once.
std::string pad() {
  std::string Text;
  for (int I = 0; I < 100; ++I)
    Text += "xor.b32 %v, %t, 1;";
  return Text;
}

TEST_F(PTXOnCPU, ALoopThatGetsHotAndThenChangesItsAddressesStaysRight) {
  constexpr unsigned Rounds = 90000, Change = 50000;
  expectResults(
      pad() + R"(.reg .u32 %i, %x; .reg .u64 %a; mov.u32 %i, 0; mov.u32 %v, 0;
    again: setp.lt.u32 %q, %i, 50000; selp.u32 %x, 1, 3, %q; mad.lo.u32 %x, %x, %t, %i;
      and.b32 %x, %x, 63; selp.u32 %x, %t, %x, %q; mad.wide.u32 %a, %x, 4, %p;
      ld.global.u32 %x, [%a]; mad.lo.u32 %v, %v, 3, %x;
      add.u32 %i, %i, 1; setp.lt.u32 %q, %i, 90000; @%q bra again; bar.sync 0;)",
      [](unsigned T) {
        unsigned Total = 0;
        for (unsigned I = 0; I < Rounds; ++I)
          Total = Total * 3 + (I < Change ? T : (3 * T + I) & 63);
        return Total;
      });
}

TEST_F(PTXOnCPU, EveryBlockRunsOnceWhenAKernelGetsHotInTheMiddleOfAGrid) {
  constexpr unsigned Blocks = 2000, Rounds = 1000;
  const Device Dev = open();
  const auto Counts = upload(Dev, std::vector<unsigned>(Blocks));
  ASSERT_OK(must(Dev.createStream())
                .thenLaunch(32, Blocks, must(load(pad() + R"(mov.u32 %v, 0;
    again: add.u32 %v, %v, 1; setp.lt.u32 %q, %v, 1000; @%q bra again;
      mov.u32 %t, %ctaid.x; mad.wide.u32 %p, %t, 4, %p; red.add.u32 [%p], %v;)")),
                            Counts)
                .blockHostUntilDone());
  EXPECT_EQ(download(Dev, Counts), std::vector<unsigned>(Blocks, 32 * Rounds));
}

TEST_F(PTXOnCPU, AWarpLoadsBeforeAnyOfItsLanesStores) {
  expectResults(R"(.shared .u32 s[65]; .reg .u32 %a; mov.u32 %a, s;
      and.b32 %v, %t, 31; mad.lo.u32 %a, %v, 4, %a; st.shared.u32 [%a], %v;
      ld.shared.u32 %v, [%a]; st.shared.u32 [%a+4], %v; ld.shared.u32 %v, [%a];)",
                [](unsigned T) { return std::max(T % 32, 1U) - 1; });
}

TEST_F(PTXOnCPU, AnIndexThatWrapsWithinAWarpIsWidenedLaneByLane) {
  // The pointer lives across a barrier and changes in a loop.
  expectResults(R"(.reg .u64 %w; .reg .u32 %i; sub.u32 %v, %t, 40;
      mul.wide.u32 %w, %v, 4; mov.u32 %i, 0;
    again: bar.sync 0; add.u64 %w, %w, 8; add.u32 %i, %i, 1; setp.lt.u32 %q, %i, 3;
      @%q bra again; shr.u64 %w, %w, 4; cvt.u32.u64 %v, %w;)",
                [](unsigned T) { return (uint64_t(T - 40) * 4 + 24) >> 4; });
}

TEST_F(PTXOnCPU, ARegisterIsReadBeforeItsNextValueReplacesIt) {
  // The old %r0 is needed last of all, by way of a register that is not kept.
  std::string Start = ".reg .u32 %r<20>; add.u32 %r0, %t, 7; bar.sync 0;",
              Change = "mul.lo.u32 %v, %r0, 3; mov.u32 %r0, 1;", Sum;
  for (int I = 1; I < 20; ++I) {
    Change += llvm::formatv("add.u32 %r{0}, %t, {0};", I);
    Sum += llvm::formatv("add.u32 %v, %v, %r{0};", I);
  }
  expectResults(Start + Change +
                    "add.u32 %v, %v, 1; bar.sync 0; add.u32 %v, %v, %r0;" + Sum,
                [](unsigned T) { return (T + 7) * 3 + 2 + 19 * T + 190; });
}

TEST_F(PTXOnCPU, EachLaneKeepsTheCountWithWhichItLeftALoop) {
  expectResults(R"(.reg .u32 %i; mov.u32 %i, 0;
    again: add.u32 %i, %i, 2; setp.lt.u32 %q, %i, %t; @%q bra again; mov.u32 %v, %i;)",
                [](unsigned T) { return std::max(T + T % 2, 2U); });
}

TEST_F(PTXOnCPU, ANaNIsCanonicalOnceItsBitsAreLookedAt) {
  expectResults(
      R"(.reg .f32 %f; mov.b32 %f, 0xFFC00123; add.f32 %f, %f, 0f3F800000;
      mul.f32 %f, %f, 0d4000000000000000; bar.sync 0;
      mov.b32 %v, %f; xor.b32 %v, %v, %t;)",
      [](unsigned T) { return 0x7FFFFFFF ^ T; });
}

TEST_F(PTXOnCPU, AnUnknownTierIsRefused) {
  auto Run = [] {
    setenv("SE_PTX_CPU_TIER", "fastest", 1);
    std::exit(!checkFailure(
        PlatformManager::getPlatformByName("ptx-cpu").takeError(),
        ErrorKind::InvalidArgument, {"SE_PTX_CPU_TIER", "fastest"}));
  };
  EXPECT_EXIT(Run(), testing::ExitedWithCode(0), "");
}

} // namespace
} // namespace streamexecutor::conformance
