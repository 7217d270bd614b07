//===- ClusterTest.cpp - A cluster's limits and faults --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Fixture.h"

namespace streamexecutor::conformance {

namespace {

class ClustersOnCPU : public PTXOnCPU {
protected:
  /// \p Body starts on line 6. `%q` holds in the second block of a cluster, and
  /// `%peer` is the address of the other one's `word`.
  static Expected<DynamicKernel> loadWith(const std::string &Directives,
                                          const std::string &Body = "") {
    return must(open().loadModule(
                    makePTX(".entry k() " + Directives +
                                " { .reg .pred %q; .reg .u32 %v, %peer; "
                                ".shared .b64 word;\n"
                                "mov.u32 %v, %cluster_ctarank; setp.eq.u32 %q, "
                                "%v, 1; xor.b32 %v, %v, 1; "
                                "mapa.shared::cluster.u32 %peer, word, %v;\n" +
                                Body + "}",
                            "sm_90", "8.3")))
        .getKernel("k");
  }

  static Error launch(const LaunchConfig &Config, const DynamicKernel &K) {
    return must(open().createStream())
        .thenLaunch(Config, K)
        .blockHostUntilDone();
  }

  /// Runs \p Body in clusters of four blocks of 40 threads. It has a thread's
  /// number in the grid in `%i`, its shared word in `%mine`, and the next
  /// block's in `%next`. It must leave in `%v` what \p Wanted gives for `%i`.
  static void expectInRing(const std::string &Body,
                           const std::function<unsigned(unsigned)> &Wanted,
                           bool IsCooperative = false) {
    const Device Dev = open();
    const std::string Text = R"(.entry k(.param .u64 out) {
      .shared .align 16 .u32 words[80]; .shared .b64 bar;
      .reg .u32 %i, %t, %v, %rank, %mine, %next, %nextBar; .reg .u64 %at; .reg .pred %q;
      mov.u32 %t, %tid.x; mov.u32 %i, %ctaid.x; mad.lo.u32 %i, %i, 40, %t;
      mov.u32 %rank, %cluster_ctarank; add.u32 %v, %rank, 1; and.b32 %v, %v, 3;
      mov.u32 %mine, words; mad.lo.u32 %mine, %t, 4, %mine;
      mapa.shared::cluster.u32 %next, %mine, %v; mapa.shared::cluster.u32 %nextBar, bar, %v;
      st.shared.u32 [%mine], %i; setp.eq.u32 %q, %t, 0; @%q mbarrier.init.shared.b64 [bar], 40;
      barrier.cluster.arrive; barrier.cluster.wait;)" +
                             Body + R"(
      barrier.cluster.arrive; barrier.cluster.wait;
      ld.param.u64 %at, [out]; mad.wide.u32 %at, %i, 4, %at; st.u32 [%at], %v; })";
    std::vector<unsigned> Values = makeSequence<unsigned>(480);
    const auto Out = upload(Dev, Values);
    ASSERT_OK(
        must(Dev.createStream())
            .thenLaunch(LaunchConfig(40, 12).setClusterSize(4).setCooperative(
                            IsCooperative),
                        must(must(Dev.loadModule(makePTX(Text, "sm_90", "8.3")))
                                 .getKernel("k")),
                        Out)
            .blockHostUntilDone());
    llvm::transform(Values, Values.begin(), Wanted);
    EXPECT_EQ(download(Dev, Out), Values);
  }

  static unsigned getNext(unsigned I) { return I / 160 * 160 + (I + 40) % 160; }
  static unsigned getPrevious(unsigned I) {
    return I / 160 * 160 + (I + 120) % 160;
  }

  static void expectFaultInPair(const char *IsChecked, const std::string &Body,
                                const std::vector<std::string> &Phrases) {
    expectInFreshProcess([&] {
      setenv("SE_PTX_CPU_CHECKED", IsChecked, 1);
      EXPECT_TRUE(checkFailure(launch(LaunchConfig(40, 2).setClusterSize(2),
                                      must(loadWith("", Body))),
                               ErrorKind::DeviceLost, Phrases));
    });
  }
};

TEST_F(ClustersOnCPU, BlocksReachEachOthersSharedMemory) {
  for (const bool IsCooperative : {false, true})
    expectInRing("ld.shared::cluster.u32 %v, [%next];", getNext, IsCooperative);
  expectInRing("cvt.u64.u32 %at, %next; cvta.shared::cluster.u64 %at, %at; "
               "atom.exch.b32 %v, [%at], 0;",
               getNext);
  expectInRing("shr.u32 %v, %mine, 24;", [](unsigned I) { return I / 40 % 4; });
  expectInRing(
      "cvta.shared.u64 %at, words; mapa.u64 %at, %at, 2; isspacep.shared %q, "
      "%at; getctarank.u64 %v, %at; @%q mov.u32 %v, %clusterid.x;",
      [](unsigned I) { return I / 40 % 4 == 2 ? I / 160 : 2; });
}

TEST_F(ClustersOnCPU, BlocksCompleteEachOthersMbarriers) {
  const std::string Expect =
                        "mbarrier.arrive.expect_tx.shared.b64 _, [bar], 4;",
                    Counted = "shared::cluster.mbarrier::complete_tx::bytes",
                    Wait =
                        "again: mbarrier.try_wait.parity.shared.b64 %q, [bar], "
                        "0; @!%q bra again; ld.shared.u32 %v, [%mine];";
  expectInRing(
      "st.shared::cluster.u32 [%next], %i; "
      "mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%nextBar];" +
          Wait,
      getPrevious);
  expectInRing(Expect + "st.async." + Counted +
                   ".u32 [%next], %i, [%nextBar];" + Wait,
               getPrevious);
  expectInRing(Expect + "red.async.relaxed.cluster." + Counted +
                   ".add.u32 [%next], %i, [%nextBar];" + Wait,
               [](unsigned I) { return I + getPrevious(I); });
}

TEST_F(ClustersOnCPU, BulkCopiesReachOtherBlocks) {
  const std::string Wait =
                        "again: mbarrier.try_wait.parity.shared.b64 %q, [bar], "
                        "0; @!%q bra again; ld.shared.u32 %v, [%mine+160];",
                    Expect =
                        "mbarrier.arrive.expect_tx.shared.b64 _, [bar], 4;";
  expectInRing(Expect +
                   "@%q "
                   "cp.async.bulk.shared::cluster.shared::cta.mbarrier::"
                   "complete_tx::bytes [%next+160], [%mine], 160, [%nextBar];" +
                   Wait,
               getPrevious);
  // The answers' buffer begins as 0, 1, 2 and so on. The last block sends the
  // first block's part to all.
  expectInRing(
      Expect +
          "setp.eq.and.u32 %q, %rank, 3, %q; sub.u32 %v, %i, 120; ld.param.u64 "
          "%at, [out]; mad.wide.u32 %at, %v, 4, %at;"
          "@%q "
          "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes."
          "multicast::cluster [%mine+160], [%at], 160, [bar], 15;" +
          Wait,
      [](unsigned I) { return I / 160 * 160 + I % 40; });
}

TEST_F(ClustersOnCPU, DirectivesLimitTheLaunch) {
  const DynamicKernel Explicit = must(loadWith(".explicitcluster")),
                      Small = must(loadWith(".maxclusterrank 2"));
  EXPECT_FAILURE(launch(LaunchConfig(1, 4), Explicit), InvalidArgument,
                 ".explicitcluster");
  EXPECT_OK(launch(LaunchConfig(1, 4).setClusterSize(4), Explicit));
  EXPECT_FAILURE(launch(LaunchConfig(1, 4).setClusterSize(4), Small),
                 InvalidArgument, "4 blocks", ".maxclusterrank is 2");
  EXPECT_OK(launch(LaunchConfig(1, 4).setClusterSize(2), Small));
  EXPECT_FAILURE(loadWith(".reqntid 1 .reqnctapercluster 2 .blocksareclusters"),
                 Unsupported, ".blocksareclusters");
}

TEST_F(ClustersOnCPU, AGuardMayAskWhetherTheClusterIsExplicit) {
  expectResults("mov.u32 %v, 0; @!%is_explicit_cluster mov.u32 %v, 1; "
                "@%is_explicit_cluster mov.u32 %v, 2;",
                [](unsigned) { return 1; });
}

TEST_F(ClustersOnCPU, ABarrierThatCanNeverCompleteIsAnError) {
  expectFaultInPair("0", "@!%q barrier.cluster.arrive; barrier.cluster.wait;",
                    {"kernel 'k'", "thread (0, 0, 0)", "line 6",
                     "a cluster barrier that can never complete"});
  // The mbarrier is the cause, though an earlier block waits too.
  expectFaultInPair(
      "0",
      "mbarrier.init.shared.b64 [word], 1; @!%q bra meet; again: "
      "mbarrier.test_wait.parity.shared.b64 %q, [word], 0;"
      "@!%q bra again; meet: barrier.cluster.arrive; barrier.cluster.wait;",
      {"block (1, 0, 0)", "an mbarrier that can never complete"});
}

TEST_F(ClustersOnCPU, CheckedModeFindsBadAccessesToOtherBlocks) {
  expectFaultInPair("1", "st.shared::cluster.u32 [%peer+8], 0;",
                    {"block (0, 0, 0)", "address 0x1000008", "out of bounds"});
  expectFaultInPair(
      "1",
      "mapa.shared::cluster.u32 %v, word, 2; ld.shared::cluster.u32 %v, [%v];",
      {"address 0x2000000", "out of bounds"});
  expectFaultInPair("1", "st.shared.u32 [%peer], 0;",
                    {"needs .shared::cluster"});
  expectFaultInPair("1", "@%q st.shared::cluster.u32 [%peer], 0;",
                    {"block (1, 0, 0)", "a block that has exited"});
  expectFaultInPair("1", "barrier.cluster.arrive; barrier.cluster.arrive;",
                    {"arrives twice"});
}

} // namespace

} // namespace streamexecutor::conformance
