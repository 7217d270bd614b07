//===- KernelTest.cpp - Finer points of checking kernels ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Checker/KernelFixture.h"

namespace streamexecutor::conformance {
namespace {

constexpr const char *StoreOwn =
    "mad.wide.u32 %d0, %g, 4, %b; st.global.u32 [%d0], %r1;";

TEST_F(InKernels, AFindingHasTheSourceLinesOfInlinedCode) {
  const std::string Text =
      find(".loc 1 7 1\n st.shared.u32 [tile], %t;\n"
           ".loc 1 9 1\n .loc 2 30 1, function_name f, inlined_at 1 9 1\n"
           ".loc 2 40 1, function_name g, inlined_at 2 30 1\n ld.shared.u32 "
           "%r1, [tile];",
           2, 1, ".file 1 \"scan.cu\"\n.file 2 \"load.h\"");
  EXPECT_HAS(Text, "'st.shared.u32' at PTX line 7 (scan.cu:7)");
  EXPECT_HAS(Text, "at PTX line 11 (load.h:40, inlined at scan.cu:9)");
}

TEST_F(InKernels, AnUnrolledLoopIsOnePlace) {
  std::string Body = ".loc 1 3 1\n";
  for (int Word = 0; Word < 8; ++Word)
    Body += "st.shared.u32 [tile+" + std::to_string(4 * Word) + "], %t;\n";
  const std::string Text = find(Body, 64, 4, ".file 1 \"unrolled.cu\"");
  EXPECT_EQ(llvm::StringRef(Text).count("race: "), 1U) << Text;
}

TEST_F(InKernels, ABlockMayWaitForALaterOne) {
  EXPECT_EQ(find("setp.eq.u32 %q, %g, 39; @%q st.global.u32 [%a+4], %g;"
                 "@%q st.release.gpu.u32 [%a], %g;"
                 "wait: ld.acquire.gpu.u32 %r1, [%a]; setp.eq.u32 %q, %r1, 0;"
                 "@%q bra wait; ld.global.u32 %r1, [%a+4];" +
                     std::string(StoreOwn),
                 1, 40),
            "");
}

TEST_F(InKernels, AChainOfManyBlocksPassesOnAllThatItKnows) {
  auto Chain = [](const std::string &Order) {
    return find("mad.wide.u32 %d0, %g, 4, %b; st.global.u32 [%d0], %g;"
                "atom." +
                    Order +
                    ".gpu.add.u32 %r1, [%a], 1; setp.ne.u32 %q, %r1, 999;"
                    "@%q ret; sum: mad.wide.u32 %d0, %r1, 4, %b; ld.global.u32 "
                    "%r2, [%d0];"
                    "sub.u32 %r1, %r1, 1; setp.ge.s32 %q, %r1, 0; @%q bra sum;",
                1, 1000);
  };
  EXPECT_EQ(Chain("acq_rel"), "");
  EXPECT_HAS(Chain("release"), "race: ");
  EXPECT_HAS(Chain("acquire"), "race: ");
}

TEST_F(InKernels, OnlyTheUnwrittenBitsOfARegisterAreUndefined) {
  auto Take = [](const std::string &Part) {
    return find("st.shared.u8 [tile], %t; ld.shared.u32 %r1, [tile];" + Part +
                    "add.u32 %r1, %r1, 1;" + StoreOwn,
                1);
  };
  for (const char *Sound :
       {"and.b32 %r1, %r1, 255;", "shl.b32 %r1, %r1, 24;",
        "cvt.s32.s8 %r1, %r1;", "prmt.b32 %r1, %r1, 0, 0x4440;",
        "cvt.rn.f32.u8 %r1, %r1;", "xor.b32 %r1, %r1, %r1;"})
    EXPECT_EQ(Take(Sound), "") << Sound;
  for (const char *Faulty :
       {"and.b32 %r1, %r1, 256;", "shr.u32 %r1, %r1, 8;",
        "ld.shared.u32 %r2, [tile+8]; ld.shared.u32 %r3, [tile+12];"
        "xor.b32 %r1, %r2, %r3;"})
    EXPECT_HAS(Take(Faulty), "unwritten: ") << Faulty;
}

TEST_F(InKernels, AnUnwrittenRowSpoilsOnlyItsRowOfAProduct) {
  // Rows 8 to 15 of A are never written, and give the last two sums.
  auto Keep = [](const std::string &Sum) {
    return find(
        "mov.u32 %r0, tile; mad.lo.u32 %r1, %t, 4, %r0; st.shared.u32 [%r1], 0;"
        "bar.warp.sync -1; and.b32 %r1, %t, 15; mad.lo.u32 %r1, %r1, 16, %r0;"
        "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%r2, %r3}, [%r1];"
        "mov.u32 %r0, 0x3C003C00; mov.u32 %r1, 0;"
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%r4, %r5, %r6, %r7},"
        "{%r2, %r3}, {%r0}, {%r1, %r1, %r1, %r1}; mov.u32 %r1, " +
            Sum + ";" + StoreOwn,
        32);
  };
  EXPECT_EQ(Keep("%r5"), "");
  EXPECT_HAS(Keep("%r6"), "which 'ldmatrix.sync.aligned.m8n8.x2.shared.b16'");
}

TEST_F(InKernels, AnUnwrittenValueIsFollowedThroughCodeThatHasProvedHot) {
  // The last of many rounds reads a word that no round wrote.
  auto Sum = [](const std::string &Rounds) {
    return find("st.shared.u32 [tile], %t; mov.u32 %r1, 0; mov.u32 %r2, 0;"
                "again: shr.u32 %r3, %r2, 17; mov.u32 %r0, tile; mad.lo.u32 "
                "%r3, %r3, 4, %r0;"
                "ld.shared.u32 %r3, [%r3]; mul.lo.u32 %r3, %r3, 3; add.u32 "
                "%r1, %r1, %r3;"
                "add.u32 %r2, %r2, 1; setp.lt.u32 %q, %r2, " +
                    Rounds + "; @%q bra again;" + StoreOwn,
                1);
  };
  EXPECT_EQ(Sum("131072"), "");
  EXPECT_HAS(Sum("131073"), "unwritten: ");
}

TEST_F(InKernels, WhatTheHostWritesThroughAPointerIsWritten) {
  const Device Dev = open();
  const Ints In = must(Dev.allocateDeviceMemory<int>(64)),
             Out = must(Dev.allocateDeviceMemory<int>(64));
  std::fill_n(In.getAddress(), 32, 0);
  const DynamicKernel K =
      load("mad.wide.u32 %d0, %g, 4, %a; ld.global.u32 %r1, [%d0];"
           "add.u32 %r1, %r1, 1;" +
           std::string(StoreOwn));
  Stream S = must(Dev.createStream());
  EXPECT_EQ(takeFindings(S.thenLaunch(32, 1, K, In, Out)), "");
  EXPECT_HAS(takeFindings(S.thenLaunch(33, 1, K, In, Out)),
             "at offset 128 of parameter 0");
}

TEST_F(InKernels, ALoadThatRacesCountsOnlyIfItsThreadUsesIt) {
  // All threads load one of four words, and the first few store it again.
  auto Square = [](const std::string &Writers) {
    return find("and.b32 %r0, %t, 3; mad.wide.u32 %d0, %r0, 4, %a; "
                "ld.global.u32 %r1, [%d0];"
                "mul.lo.u32 %r1, %r1, %r1; setp.lt.u32 %q, %t, " +
                Writers +
                "; @%q st.global.u32 [%d0], %r1; mov.u32 %r2, 1; mad.wide.u32 "
                "%d1, %g, 4, %b;"
                "st.global.u32 [%d1], %r2;");
  };
  EXPECT_EQ(Square("4"), "");
  EXPECT_HAS(Square("33"), "race: ");
}

TEST_F(InKernels, StripsKeepToTheBoundsOfWhatIsOnlyRead) {
  // Each round reads the next 32 words. The buffer has them for 32 rounds.
  auto Sum = [](const std::string &Address, const std::string &Last) {
    return find(
        "mad.wide.u32 %d0, %t, 4, %a; mov.u64 %d1, tile; mad.wide.u32 %d1, %t, "
        "4, %d1;"
        "mov.u32 %r2, 0; fill: mad.wide.u32 %d2, %r2, 128, %d1; st.shared.u32 "
        "[%d2], 0;"
        "add.u32 %r2, %r2, 1; setp.lt.u32 %q, %r2, 8; @%q bra fill; bar.sync 0;"
        "mov.u32 %r1, 0; mov.u32 %r2, 0; again: setp.eq.u32 %q, %r2, 99999;"
        "selp.u32 %r3, " +
            Last + ", 0, %q; cvt.s64.s32 %d2, %r3;" + Address +
            "add.u32 %r1, %r1, %r3; add.u32 %r2, %r2, 1; setp.lt.u32 %q, %r2, "
            "100000;"
            "@%q bra again;" +
            StoreOwn,
        32);
  };
  const std::string Global = "add.u64 %d2, %d0, %d2; ld.global.u32 %r3, [%d2];",
                    Shared = "add.u64 %d2, %d1, %d2; ld.shared.u32 %r3, [%d2];";
  EXPECT_EQ(Sum(Global, "3968"), "");
  EXPECT_HAS(Sum(Global, "3972"), "at offset 4096 of parameter 0");
  EXPECT_HAS(Sum(Global, "-4"), "at offset -4 of parameter 0");
  EXPECT_HAS(Sum(Global, "2"), "misaligned: ");
  // Strips make one load of these four.
  const std::string Four =
      "mad.wide.u32 %d3, %t, 12, %d0; add.u64 %d2, %d3, %d2; ld.global.u32 "
      "%r3, [%d2];"
      "ld.global.u32 %r4, [%d2+4]; ld.global.u32 %r5, [%d2+8]; ld.global.u32 "
      "%r6, [%d2+12];"
      "add.u32 %r3, %r3, %r4; add.u32 %r5, %r5, %r6; add.u32 %r3, %r3, %r5;";
  EXPECT_EQ(Sum(Four, "3584"), "");
  EXPECT_HAS(Sum(Four, "3588"), "at offset 4096 of parameter 0");
  EXPECT_EQ(Sum(Shared, "896"), "");
  EXPECT_HAS(Sum(Shared, "900"), "bounds: ");
}

TEST_F(InKernels, ABufferThatIsGivenTwiceIsNotOnlyRead) {
  const Device Dev = open();
  const Ints Both = upload(Dev, std::vector<int>(128));
  Stream S = must(Dev.createStream());
  const DynamicKernel Shift =
      load("mad.wide.u32 %d0, %g, 4, %a; ld.global.u32 %r1, [%d0+4];" +
           std::string(StoreOwn));
  EXPECT_EQ(
      takeFindings(S.thenLaunch(63, 1, Shift, Both.asSlice().slice(64, 64),
                                Both.asSlice().slice(0, 64))),
      "");
  EXPECT_HAS(takeFindings(S.thenLaunch(63, 1, Shift, Both, Both)), "race: ");
}

TEST_F(InKernels, AWriterThatReadLastStillRacesWithEarlierReaders) {
  auto Clear = [](const std::string &Barrier) {
    return find(
        "st.shared.u32 [tile], 1; bar.sync 0; ld.shared.u32 %r1, [tile];" +
        Barrier + "setp.eq.u32 %q, %t, 63; @%q st.shared.u32 [tile], 0;");
  };
  EXPECT_EQ(Clear("bar.sync 0;"), "");
  EXPECT_HAS(Clear("bar.warp.sync -1;"), "Nothing orders the two warps");
}

TEST_F(InKernels, AtomicsBetweenBarriersRaceOnlyWithWeakAccesses) {
  auto Peek = [](const std::string &Order) {
    return find("st.shared.u32 [tile], 0; bar.sync 0; red.shared.add.u32 "
                "[tile], 1; ld" +
                Order + ".shared.u32 %r1, [tile];");
  };
  EXPECT_EQ(Peek(".relaxed.gpu"), "");
  EXPECT_HAS(Peek(""), "race: ");
}

TEST_F(InKernels, AccessesOfWholeWarpsKeepTheirLanes) {
  auto ReadBack = [](const std::string &Other) {
    return find("mad.wide.u32 %d0, %t, 4, %a; st.global.u32 [%d0], %t; xor.b32 "
                "%r0, %t, " +
                Other +
                "; mad.wide.u32 %d0, %r0, 4, %a; ld.global.u32 %r1, [%d0];");
  };
  EXPECT_EQ(ReadBack("0"), "");
  EXPECT_HAS(ReadBack("5"), "and thread (5, 0, 0) of block (0, 0, 0) writes");
  EXPECT_HAS(ReadBack("32"), "Nothing orders the two warps");
}

TEST_F(InKernels, OneBufferMayBeReachedFromAnothersPointer) {
  EXPECT_EQ(
      find("sub.u64 %d1, %b, %a; shr.s64 %d1, %d1, 2; shl.b64 %d1, %d1, 2;"
           "add.u64 %d1, %a, %d1; ld.global.u32 %r1, [%d1];"),
      "");
}

TEST_F(InKernels, AStoreOutOfBoundsIsMadeOnlyInALiveBuffer) {
  const Device Dev = open();
  std::vector<int> All(8, -1);
  const Ints Front = must(Dev.borrowMemory(All.data(), 4)),
             Back = must(Dev.borrowMemory(All.data() + 6, 1));
  Stream S = must(Dev.createStream());
  EXPECT_HAS(
      takeFindings(S.thenLaunch(
          8, 1, load("mov.u32 %r1, %t;" + std::string(StoreOwn)), Back, Front)),
      "thread (4, 0, 0) of block (0, 0, 0)");
  EXPECT_EQ(All, (std::vector{0, 1, 2, 3, -1, -1, 6, -1}));
}

TEST_F(InKernels, ABlockLeaksUnlessItsAddressReachesGlobalMemory) {
  auto Keep = [](const std::string &How) {
    return find("{ .param .b64 n; .param .b64 p; st.param.b64 [n], 24;"
                "call (p), malloc, (n); ld.param.b64 %d0, [p]; }" +
                    How,
                1, 1, ".extern .func (.param .b64 p) malloc(.param .b64 n);");
  };
  for (const char *Sound :
       {"st.global.u64 [%a+8], %d0;", "atom.global.exch.b64 %d1, [%a], %d0;",
        "add.u64 %d0, %d0, 0x7000000000000018; st.u64 [%a], %d0;",
        "mov.b64 {%r1, %r2}, %d0; st.global.u32 [%a+4], %r2; st.global.u32 "
        "[%a], %r1;",
        "st.shared.v2.u64 [tile], {%d0, %d0}; fence.proxy.async;"
        "cp.async.bulk.global.shared::cta.bulk_group [%a], [tile], 16;"
        "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"})
    EXPECT_EQ(Keep(Sound), "") << Sound;
  for (const char *Faulty :
       {"", "st.shared.u64 [tile], %d0;", "st.global.u64 [%a], %b;",
        "add.u64 %d0, %d0, 25; st.global.u64 [%a], %d0;"})
    EXPECT_HAS(Keep(Faulty), "leak: in kernel 'k', thread (0, 0, 0) of block "
                             "(0, 0, 0) allocates 24 bytes")
        << Faulty;
}

} // namespace
} // namespace streamexecutor::conformance
