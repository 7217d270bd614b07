//===- SpeculationTest.cpp - Checking on all cores ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Checker/KernelFixture.h"

namespace streamexecutor::conformance {
namespace {

/// Compares a launch that is speculated with one that runs in order.
class OnAllCores : public InKernels {
protected:
  static constexpr unsigned Threads = 64, Blocks = 16, Words = Threads * Blocks;

  /// Block 0 starts late, so that other cores get ahead of it. `%r7` is then
  /// the block's number.
  static constexpr const char *Idle =
      "mov.u32 %r7, %ctaid.x; setp.ne.u32 %q, %r7, 0; @%q bra go;"
      "mov.u32 %r1, 0; idle: add.u32 %r1, %r1, 1;"
      "setp.lt.u32 %q, %r1, 30000; @%q bra idle; go:";

  /// All threads add one to their own words of `%a`, at `%d0`, and put the sum
  /// in `%b`, at `%d1`. Nothing has written `%b` before.
  static Outcome run(const std::string &Before, const std::string &After) {
    const std::string Body =
        std::string(Idle) +
        "mad.wide.u32 %d0, %g, 4, %a; mad.wide.u32 %d1, %g, 4, %b;\n" + Before +
        "\nld.global.u32 %r1, [%d0]; add.u32 %r1, %r1, 1;"
        "st.global.u32 [%d0], %r1; st.global.u32 [%d1], %r1;\n" +
        After;
    return runBothWays(Body, Threads, Blocks, Words, Words);
  }

  static std::string branchOn(const std::string &Address) {
    return "ld.global.u32 %r2, [" + Address +
           "]; setp.eq.u32 %q, %r2, 5; @%q ret;";
  }

  static std::string inBlock(unsigned Block, const std::string &Body) {
    return "{ setp.ne.u32 %q, %r7, " + std::to_string(Block) +
           "; @%q bra skip;" + Body + "skip: }";
  }
};

TEST_F(OnAllCores, ASoundLaunchWritesOnce) {
  const Outcome Got = run("", "");
  EXPECT_EQ(Got.Findings, "");
  EXPECT_EQ(Got.First, std::vector<int>(Words, 1));
}

TEST_F(OnAllCores, SoDoesOneWithAFinding) {
  const Outcome Got = run("", inBlock(Blocks - 1, "st.shared.u32 [tile], %t;"));
  EXPECT_HAS(Got.Findings, "race: ");
  EXPECT_EQ(Got.First, std::vector<int>(Words, 1));
}

TEST_F(OnAllCores, WhatIsWrittenTwiceGetsItsFirstValueBack) {
  const Outcome Got =
      run("", "st.global.u8 [%d0+1], 2; ld.global.u16 %r1, [%d0];"
              "add.u32 %r1, %r1, 1; st.global.u32 [%d0], %r1;" +
                  inBlock(0, "st.shared.u32 [tile], %t;"));
  EXPECT_EQ(Got.First, std::vector<int>(Words, 0x202));
}

TEST_F(OnAllCores, AFindingNamesTheFirstBlockThatHasIt) {
  EXPECT_HAS(run("", "st.shared.u32 [tile], %t;").Findings,
             "of block (0, 0, 0)");
}

TEST_F(OnAllCores, BlocksOnDifferentCoresRace) {
  for (const char *Access :
       {"ld.global.u32 %r2, [%d0+3840];", "ld.global.nc.u32 %r2, [%d0+3840];",
        "st.global.u8 [%d0+3841], 7;"})
    EXPECT_HAS(run(inBlock(0, Access), "").Findings,
               "Nothing orders the two blocks")
        << Access;
}

TEST_F(OnAllCores, AWriteThatIsUndoneLeavesItsBytesUnwritten) {
  EXPECT_HAS(run(inBlock(0, branchOn("%d1+3840")), "").Findings, "unwritten: ");
}

TEST_F(OnAllCores, AReadOfWhatNoBlockWritesIsUnwritten) {
  EXPECT_HAS(run(inBlock(3, branchOn("%d1")), "").Findings, "unwritten: ");
}

TEST_F(OnAllCores, AnUndefinedValueStaysSoInGlobalMemory) {
  EXPECT_HAS(run("", inBlock(3, "ld.shared.u32 %r2, [tile];"
                                "st.global.u32 [%d0], %r2;" +
                                    branchOn("%d0")))
                 .Findings,
             "unwritten: ");
}

TEST_F(OnAllCores, NoBlockSeesWhatAnotherLeftInSharedMemory) {
  const Outcome Got =
      run("shl.b32 %r2, 1, %r7; red.shared.or.b32 [tile], %r2; bar.sync 0;"
          "ld.shared.u32 %r2, [tile]; st.global.u32 [%d0], %r2;",
          "");
  EXPECT_EQ(Got.First.back(), (1 << (Blocks - 1)) + 1);
}

TEST_F(OnAllCores, AParameterIsChangedOnceByEachBlock) {
  const Outcome Got = runBothWays(
      std::string(Idle) + "cvta.param.u64 %d2, b; ld.u32 %r1, [%d2]; add.u32 "
                          "%r1, %r1, 1; st.u32 [%d2], %r1;"
                          "and.b32 %r1, %r1, 255; st.global.u32 [%a], %r1;",
      1, 4, 1, 1);
  EXPECT_EQ(Got.First[0], 4);
}

TEST_F(OnAllCores, ALoadOfConstantsFromGlobalMemorySeesEarlierBlocks) {
  const Outcome Got = run("", "bar.sync 0; ld.const.u32 %r2, [%a]; bar.sync 0; "
                              "st.global.u32 [%d0], %r2;");
  EXPECT_EQ(Got.First, std::vector<int>(Words, 1));
}

TEST_F(OnAllCores, NoBlockWritesToTheHostsMemoryAheadOfItsTurn) {
  static const int Constant = 5;
  const Device Dev = open();
  const Ints Unused = upload(Dev, std::vector<int>(1));
  Stream S = must(Dev.createStream());
  S.thenLaunch(1, 2,
               load(Idle + inBlock(0, "trap;") + "mov.u64 %d0, " +
                    std::to_string(reinterpret_cast<uintptr_t>(&Constant)) +
                    "; st.global.u32 [%d0], 6;"),
               Unused, Unused);
  EXPECT_FAILURE(S.blockHostUntilDone(), DeviceLost, "it executed a trap");
}

TEST_F(OnAllCores, AllBlocksMayStoreOneValue) {
  EXPECT_EQ(find("st.global.u32 [%a], 1;", Threads, Blocks), "");
}

TEST_F(OnAllCores, AStoreOutOfBoundsIsUndoneOrNotMade) {
  const Device Dev = open();
  std::vector<int> All(3 * Words);
  const Ints Read = must(Dev.borrowMemory(All.data(), Words)),
             Written = must(Dev.borrowMemory(All.data() + Words, Words));
  Stream S = must(Dev.createStream());
  EXPECT_HAS(takeFindings(S.thenLaunch(
                 Threads, Blocks,
                 load("mad.wide.u32 %d0, %g, 4, %a; ld.global.u32 %r1, [%d0];"
                      "add.u32 %r1, %r1, 1; mad.wide.u32 %d1, %g, 4, %b;"
                      "st.global.u32 [%d1+-4096], %r1;"),
                 Read, Written)),
             "bounds: ");
  EXPECT_EQ(llvm::count(All, 1), Words);
}

TEST_F(OnAllCores, MatrixStoresAreUndoneToo) {
  const Outcome Got = runBothWays(
      "mov.u32 %r7, %ctaid.x;"
      "mad.wide.u32 %d0, %r7, 256, %a;"
      "wmma.load.c.sync.aligned.row.m8n8k32.global.s32 {%r1, %r2}, [%d0], 8;"
      "bar.warp.sync -1; add.u32 %r1, %r1, 1; add.u32 %r2, %r2, 1;\n" +
          inBlock(Blocks - 1, "mad.wide.s32 %d0, %r7, -256, %d0;"
                              "mov.u32 %r1, 7;") +
          "wmma.store.d.sync.aligned.row.m8n8k32.global.s32 [%d0], {%r1, %r2}, "
          "8;",
      32, Blocks, Words, 1);
  EXPECT_HAS(Got.Findings, "race: ");
  EXPECT_EQ(Got.First[Words / 2], 1);
}

TEST_F(OnAllCores, AtomicsTakeTheirTurnsInOrder) {
  const Outcome Got = runBothWays(
      std::string(Idle) +
          "atom.global.add.u32 %r1, [%a], 1; mad.wide.u32 %d0, %g, 4, %a;"
          "st.global.u32 [%d0+4], %r1;",
      1, 3, 4, 1);
  EXPECT_EQ(Got.First, (std::vector{3, 0, 1, 2}));
}

TEST_F(OnAllCores, AKernelPrintsOnce) {
  testing::internal::CaptureStdout();
  const std::string Text =
      find("{ .param .b64 f; .param .b64 v; .param .b32 n;"
           "cvta.global.u64 %d0, dot; st.param.b64 [f], %d0; st.param.b64 [v], "
           "0; call (n), vprintf, (f, v); } st.global.u32 [%a], %g;",
           1, 4,
           ".global .b8 dot[2] = {46, 0};"
           ".extern .func (.param .b32 n) vprintf(.param .b64 f, .param .b64 "
           "v);");
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "....");
  EXPECT_HAS(Text, "race: ");
}

TEST_F(OnAllCores, ABlockThatWaitsInVainIsStopped) {
  // Block 0 has a finding before it sets the flag that block 1 waits for.
  EXPECT_HAS(find(std::string(Idle) +
                      "setp.ne.u32 %q, %r7, 0; @%q bra wait;"
                      "st.shared.u32 [tile], %t; st.global.u32 [%a], 1; ret;"
                      "wait: ld.global.u32 %r1, [%a]; setp.eq.u32 %q, %r1, 0;"
                      "spin: @%q bra spin;",
                  32, 2),
             "of shared memory");
}

TEST_F(OnAllCores, TheWritesOfEachCoreAreKeptForAProgrammaticLaunch) {
  const Device Dev = open();
  const Ints Data = upload(Dev, std::vector<int>(Words));
  Stream S = must(Dev.createStream());
  S.thenLaunch(Threads, Blocks,
               load(std::string(Idle) +
                    "mad.wide.u32 %d0, %g, 4, %a; st.global.u32 [%d0], %g;"),
               Data, Data);
  // A device that has loaded this speculates no more.
  const DynamicKernel Early =
      load("ld.global.u32 %r1, [%a+4092]; griddepcontrol.wait;");
  EXPECT_HAS(takeFindings(S.thenLaunch(
                 LaunchConfig(1, 1).setProgrammaticDependentLaunch(), Early,
                 Data, Data)),
             "thread (63, 0, 0) of block (15, 0, 0) of kernel 'k' writes");
}

} // namespace
} // namespace streamexecutor::conformance
