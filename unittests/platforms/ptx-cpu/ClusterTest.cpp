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
