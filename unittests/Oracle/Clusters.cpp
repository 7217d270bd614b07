//===- Clusters.cpp - Blocks that share their memory ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Oracle/ThreadKernel.h"

namespace streamexecutor::conformance {

static void addClusterCases(std::vector<OracleCase> &Cases) {
  auto Add = [&](const std::string &Name, const LaunchConfig &Config,
                 const std::string &Body, const std::string &Directives = "") {
    Cases.push_back(
        makeThreadCase("cluster/" + Name, Config, Body, "", Directives));
  };
  auto InClusters = [](unsigned Threads, unsigned Blocks, unsigned Size) {
    return LaunchConfig(Threads, Blocks).setClusterSize(Size);
  };
  const std::string Sync = "barrier.cluster.arrive; barrier.cluster.wait;";
  // %next is the rank of the next block in a ring, and %mine a thread's word.
  const std::string Ring = R"(
    .shared .align 16 .b32 words[1024]; .shared .align 8 .b64 bar;
    .reg .b32 %rank, %next, %mine, %bar;
    mov.u32 %rank, %cluster_ctarank; mov.u32 %r0, %cluster_nctarank;
    add.u32 %next, %rank, 1; rem.u32 %next, %next, %r0;
    mov.u32 %mine, words; mad.lo.u32 %mine, %t, 16, %mine; mov.u32 %bar, bar;
    st.shared.v4.b32 [%mine], {%v, %t, %b, %v}; setp.eq.u32 %p0, %t, 0;
  )";
  const std::string MixOwnWords =
      "ld.shared.v4.b32 {%r0, %r1, %r2, %r3}, [%mine]; MIX(%r0); MIX(%r1); "
      "MIX(%r2); MIX(%r3);";

  std::string Registers =
      "mov.pred %p0, %is_explicit_cluster; selp.u32 %v, 1, 0, %p0;";
  for (const char *Name :
       {"clusterid", "nclusterid", "cluster_ctaid", "cluster_nctaid"})
    for (const char *Axis : {".x", ".y", ".z"})
      Registers += std::string("mov.u32 %r0, %") + Name + Axis + "; MIX(%r0);";
  Registers += "mov.u32 %r0, %cluster_ctarank; MIX(%r0); mov.u32 %r0, "
               "%cluster_nctarank; MIX(%r0);";
  Add("registers", LaunchConfig(2, {4, 6, 4}).setClusterSize({2, 2, 2}),
      Registers);
  Add("registers-odd", LaunchConfig(2, {2, 6, 2}).setClusterSize({1, 3, 2}),
      Registers, ".maxclusterrank 6");
  Add("registers-required", LaunchConfig(2, {4, 4}), Registers,
      ".explicitcluster .reqnctapercluster 2, 2");
  Add("registers-none", LaunchConfig(2, {3, 2}), Registers);
  Add("registers-single", InClusters(2, 3, 1), Registers);

  Add("addresses", InClusters(4, 8, 4), Ring + R"(
    shr.u32 %v, %mine, 24;
    mapa.shared::cluster.u32 %r0, %mine, %t; sub.u32 %r1, %r0, %mine; MIX(%r1);
    getctarank.shared::cluster.u32 %r1, %r0; MIX(%r1);
    getctarank.shared::cluster.u32 %r1, %mine; MIX(%r1);
    cvt.u64.u32 %d0, %r0; mapa.shared::cluster.u64 %d1, %d0, %next;
    getctarank.shared::cluster.u64 %r1, %d1; MIX(%r1);
    cvta.shared::cluster.u64 %d0, %d0; getctarank.u64 %r1, %d0; MIX(%r1);
    isspacep.shared %p1, %d0; selp.u32 %r1, 1, 0, %p1; MIX(%r1);
    isspacep.shared::cluster %p1, %d0; selp.u32 %r1, 1, 0, %p1; MIX(%r1);
    isspacep.global %p1, %d0; selp.u32 %r1, 1, 0, %p1; MIX(%r1);
    isspacep.shared::cluster %p1, %in; selp.u32 %r1, 1, 0, %p1; MIX(%r1);
    mapa.u64 %d0, %d0, %next; cvta.to.shared::cluster.u64 %d0, %d0;
    cvt.u32.u64 %r1, %d0; sub.u32 %r1, %r1, %mine; MIX(%r1);)");
  for (const char *Alignment : {"16", "128", "1024"})
    Cases.push_back(
        makeThreadCase(std::string("cluster/dynamic-aligned-") + Alignment,
                       InClusters(1, 2, 2), R"(
      .shared .b32 few[5]; st.volatile.shared.b32 [few], %v; mov.u32 %v, %cluster_ctarank;
      mov.u32 %r0, dynamic; st.volatile.shared.b32 [%r0], %v;
      ld.u32 %r1, [%out+4096]; add.u32 %r0, %r0, %r1; and.b32 %r0, %r0, 0xFF0003FF; MIX(%r0);)",
                       std::string(".extern .shared .align ") + Alignment +
                           " .b8 dynamic[];"));

  const std::string Exchange = Ring + Sync + R"(
    mapa.shared::cluster.u32 %r4, %mine, %next;
    ld.shared::cluster.v2.b32 {%r0, %r1}, [%r4]; MIX(%r0); MIX(%r1);
    ld.shared::cluster.b32 %r0, [%mine+8]; MIX(%r0);
    cvt.u64.u32 %d0, %mine; cvta.shared.u64 %d0, %d0; mapa.u64 %d0, %d0, %next;
    ld.b32 %r0, [%d0+8]; MIX(%r0);)" +
                               Sync + R"(
    st.shared::cluster.b32 [%r4], %v; st.b32 [%d0+4], %rank;)" +
                               Sync + MixOwnWords;
  for (const unsigned Size : {1, 2, 3, 8, 16})
    Add("exchange-" + std::to_string(Size), InClusters(72, 2 * Size, Size),
        Exchange);
  Add("exchange-by-bits", InClusters(64, 4, 2),
      Ring + Sync +
          "xor.b32 %r0, %mine, 0x1000000; ld.shared::cluster.b32 %v, [%r0];" +
          Sync);
  Add("atomics", InClusters(96, 8, 4),
      Ring + Sync + R"(
    and.b32 %r0, %v, 3; shr.u32 %r1, %v, 27; mov.u32 %r2, words; mad.lo.u32 %r2, %r1, 16, %r2;
    mapa.shared::cluster.u32 %r2, %r2, %r0;
    atom.relaxed.cluster.shared::cluster.add.u32 %r3, [%r2], %v;
    red.shared::cluster.max.s32 [%r2+4], %v;
    cvt.u64.u32 %d0, %r2; cvta.shared::cluster.u64 %d0, %d0; atom.xor.b32 %r3, [%d0+8], %v;)" +
          Sync + MixOwnWords);

  const std::string AwaitBarrier =
      "{ again: mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 %p1, "
      "[%bar], 0; @!%p1 bra again; }";
  auto ExpectBytes = [&](const std::string &Bytes) {
    return Ring +
           "@%p0 mbarrier.init.shared.b64 [%bar], 64; "
           "fence.mbarrier_init.release.cluster;" +
           Sync + "mbarrier.arrive.expect_tx.shared.b64 _, [%bar], " + Bytes +
           R"(;
      mapa.shared::cluster.u32 %r4, %mine, %next; mapa.shared::cluster.u32 %r5, %bar, %next;
      cvt.u64.u32 %d0, %r4; cvta.shared::cluster.u64 %d0, %d0;
      cvt.u64.u32 %d1, %r5; cvta.shared::cluster.u64 %d1, %d1; mul.wide.u32 %d2, %v, %v;)";
  };
  const std::string Counted = "shared::cluster.mbarrier::complete_tx::bytes",
                    Finish = AwaitBarrier + MixOwnWords + Sync;
  Add("st.async", InClusters(64, 4, 4),
      ExpectBytes("12") + "st.async.weak." + Counted +
          ".b32 [%r4], %v, [%r5];"
          "st.async.mbarrier::complete_tx::bytes.u64 [%d0+8], %d2, [%d1];" +
          Finish);
  Add("st.async.v4", InClusters(64, 4, 2),
      ExpectBytes("16") + "st.async." + Counted +
          ".v4.b32 [%r4], {%t, %v, %rank, %b}, [%r5];" + Finish);
  auto AddReduction = [&](const std::string &Operation) {
    const std::string Reduce = "red.async.relaxed.cluster." + Counted + '.';
    Add("red.async." + Operation, InClusters(64, 2, 2),
        ExpectBytes("12") + Reduce + Operation + " [%r4], %v, [%r5];" + Reduce +
            "add.u64 [%r4+8], %d2, [%r5];" + Finish);
  };
  for (const char *Operation : {"inc.u32", "dec.u32", "min.s32", "max.u32",
                                "and.b32", "or.b32", "xor.b32", "add.s32"})
    AddReduction(Operation);
  Add("remote-arrival", InClusters(64, 6, 3),
      Ring + "@%p0 mbarrier.init.shared.b64 [%bar], 128;" + Sync + R"(
    mapa.shared::cluster.u32 %r4, %mine, %next; mapa.shared::cluster.u32 %r5, %bar, %next;
    st.shared::cluster.b32 [%r4+4], %v;
    mbarrier.expect_tx.relaxed.cluster.shared::cluster.b64 [%r5], 8;
    mbarrier.complete_tx.relaxed.cluster.shared::cluster.b64 [%r5], 8;
    mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%r5], 2;)" +
          Finish);

  Add("early-exits", InClusters(96, 4, 2),
      Ring +
          "sub.u32 %r0, 96, %t; setp.le.u32 %p1, %r0, 32; setp.eq.and.u32 %p1, "
          "%rank, 1, %p1; @%p1 ret;" +
          R"(
    barrier.cluster.arrive.release.aligned; MIX(%rank); barrier.cluster.wait.acquire.aligned;
    mapa.shared::cluster.u32 %r4, %mine, %next; ld.shared::cluster.b32 %r0, [%r4]; MIX(%r0);
    barrier.cluster.arrive.relaxed; barrier.cluster.wait;)");
  // All of a block meets in each round, and polls for another block.
  Add("polling", InClusters(64, 4, 4),
      Ring + "@%p0 st.shared.b32 [%bar], 0;" + Sync + R"(
    setp.eq.u32 %p1, %rank, 3; @%p1 bra pass;
    poll: ld.acquire.cluster.shared.b32 %r0, [%bar]; setp.eq.u32 %p1, %r0, 0;
    bar.red.or.pred %p1, 0, %p1; @%p1 bra poll;
    MIX(%r0);
    pass: setp.ne.and.u32 %p1, %rank, 0, %p0; sub.u32 %r1, %rank, 1; or.b32 %r0, %v, 1;
    @%p1 mapa.shared::cluster.u32 %r1, %bar, %r1;
    @%p1 st.release.cluster.shared::cluster.b32 [%r1], %r0;)" +
          Sync);
  Add("cooperative", InClusters(32, 8, 2).setCooperative(true), Exchange + R"(
    red.release.gpu.add.u32 [%out+8192], 1;
    poll: ld.acquire.gpu.u32 %r0, [%out+8192]; setp.lt.u32 %p1, %r0, 256; @%p1 bra poll;)");
  const std::string ExpectKilobyte =
      ExpectBytes("16") + "fence.proxy.async;" + Sync;
  Add("multicast", InClusters(64, 8, 4),
      ExpectKilobyte + R"(
    .reg .b16 %ranks; mov.b16 %ranks, 15; mad.lo.u32 %r0, %rank, 256, %mine; mad.wide.u32 %d0, %b, 512, %in;
    @%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%r0], [%d0], 256, [%bar], %ranks;)" +
          Finish);
  Add("bulk-to-peer", InClusters(64, 6, 3), ExpectKilobyte + R"(
    @%p0 cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%r4+1024], [%mine], 1024, [%r5];
    add.u32 %mine, %mine, 1024;)" + Finish);
  Cases.push_back(makeTritonCase("product", InClusters(128, 2, 2)));
  Cases.push_back(makeTritonCase("transpose", InClusters(128, 8, 2)));
}

static const OracleFamily ClustersFamily("clusters", addClusterCases);

} // namespace streamexecutor::conformance
