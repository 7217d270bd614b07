//===- CodeTest.cpp - Kernels that are written for one test ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// These need a device that really compiles the text that it is given.
///
//===----------------------------------------------------------------------===//

#include "Conformance/Fixture.h"
#include "llvm/Support/FormatVariadic.h"

namespace streamexecutor::conformance {
namespace {

SE_CONFORMANCE_SUITE(Code, RunningTest);

TEST_P(Code, EachTextRunsItsOwnCode) {
  SKIP_UNLESS(!getImage().empty());
  std::string Text = takes(SE_IMAGE_PTX)
                         ? makePTX(".entry k(.param .u64 p) { .reg .u64 %p; "
                                   "ld.param.u64 %p, [p]; st.u32 [%p], 7; }")
                         : "kernel void k(global uint *p) { *p = 7; }";
  const auto Seven = must(must(Dev->loadModule(Text)).getKernel<Locate>("k"));
  Text[Text.rfind('7')] = '8';
  const auto Eight = must(must(Dev->loadModule(Text)).getKernel<Locate>("k"));
  Text.assign(Text.size(), '?');
  const auto A = allocate<uint32_t>(1), B = allocate<uint32_t>(1);
  ASSERT_OK(S.thenLaunch(1, 1, Seven, A).thenLaunch(1, 1, Eight, B));
  EXPECT_EQ(download(A), Words{7});
  EXPECT_EQ(download(B), Words{8});
}

TEST_P(Code, TwoHundredParameters) {
  SKIP_UNLESS(!getImage().empty());
  const bool IsPTX = takes(SE_IMAGE_PTX);
  const auto Out = allocate<uint32_t>(1);
  KernelArgumentList Arguments;
  Arguments.add(Out);
  std::string Parameters, Sum;
  uint32_t Expected = 0;
  for (uint32_t I = 0; I < 200; Expected = Expected * 3 + I++) {
    Arguments.add(I);
    Parameters +=
        llvm::formatv(IsPTX ? ", .param .u32 p{0}" : ", uint p{0}", I);
    Sum += llvm::formatv(
        IsPTX ? "ld.param.u32 %v, [p{0}]; mad.lo.u32 %s, %s, 3, %v;\n"
              : "s = s * 3 + p{0};\n",
        I);
  }
  const Module M = must(Dev->loadModule(
      IsPTX ? makePTX(".entry k(.param .u64 out" + Parameters +
                      ") { .reg .u32 %s, %v; .reg .u64 %p; mov.u32 %s, 0;" +
                      Sum + "ld.param.u64 %p, [out]; st.u32 [%p], %s; }")
            : "kernel void k(global uint *out" + Parameters +
                  ") { uint s = 0;" + Sum + "*out = s; }"));
  ASSERT_OK(S.thenLaunch(1, 1, must(M.getKernel("k")), Arguments));
  EXPECT_EQ(download(Out), Words{Expected});
}

TEST_P(Code, MoreThanFourKiBOfParameters) {
  SKIP_UNLESS(takes(SE_IMAGE_PTX) && getProperties().MaxParameterBytes > 8000);
  std::array<uint32_t, 1500> Big = {};
  Big.back() = 5;
  const Module M = must(Dev->loadModule(
      makePTX(R"(.entry k(.param .align 4 .b8 big[6000], .param .u64 out) {
    .reg .u32 %v; .reg .u64 %p;
    ld.param.u32 %v, [big+5996]; ld.param.u64 %p, [out]; st.u32 [%p], %v;
  })",
              "sm_70", "8.1")));
  const auto Out = allocate<uint32_t>(1);
  ASSERT_OK(S.thenLaunch(1, 1, must(M.getKernel("k")), Big, Out));
  EXPECT_EQ(download(Out), Words{5});
}

TEST_P(Code, Variables) {
  SKIP_UNLESS(takes(SE_IMAGE_PTX));
  Module M = must(Dev->loadModule(makePTX(R"(
    .global .u32 total = 100;
    .const .u32 table[2] = {1, 2};
    .entry add() {
      .reg .u32 %v;
      ld.const.u32 %v, [table+4];
      red.global.add.u32 [total], %v;
    })")));
  EXPECT_FAILURE(M.getVariable<int>("totals"), InvalidArgument, "totals");
  EXPECT_FAILURE(M.getVariable<double>("total"), InvalidArgument, "4 bytes",
                 "8-byte");
  const auto Total = must(M.getVariable<uint32_t>("total")),
             Table = must(M.getVariable<uint32_t>("table"));
  EXPECT_EQ(download(Table), (Words{1, 2}));
  ASSERT_OK(Dev->synchronousCopyH2D({0U, 3U}, Table));
  ASSERT_OK(S.thenLaunch(64, 1000, must(M.getKernel<Nothing>("add"))));
  M = {};
  EXPECT_EQ(download(Total), Words{100 + 64000 * 3});
}

/// Sums `count` words through dynamic shared memory, with 40 KiB of static too
/// if asked.
std::string makeReduction(bool HasStatic) {
  return makePTX(std::string(".extern .shared .align 4 .b8 tile[];\n.entry "
                             "sum(.param .u64 data, .param .u32 count) {") +
                 (HasStatic ? ".shared .align 4 .b8 total[40960];"
                            : ".shared .u32 total;") +
                 R"(
    .reg .pred %more; .reg .u32 %i, %n, %v, %sum, %step, %to, %tile; .reg .u64 %data, %at;
    ld.param.u64 %data, [data]; ld.param.u32 %n, [count];
    mov.u32 %step, %ntid.x; mov.u32 %i, %tid.x; mov.u32 %tile, tile;
    st.shared.u32 [total], 0;
  LOAD:
    mad.wide.u32 %at, %i, 4, %data; ld.u32 %v, [%at];
    mad.lo.u32 %to, %i, 4, %tile; st.shared.u32 [%to], %v;
    add.u32 %i, %i, %step; setp.lt.u32 %more, %i, %n; @%more bra LOAD;
    bar.sync 0;
    mov.u32 %i, %tid.x; xor.b32 %i, %i, 33; mov.u32 %sum, 0;
  ADD:
    mad.lo.u32 %to, %i, 4, %tile; ld.shared.u32 %v, [%to]; add.u32 %sum, %sum, %v;
    add.u32 %i, %i, %step; setp.lt.u32 %more, %i, %n; @%more bra ADD;
    red.shared.add.u32 [total], %sum;
    bar.sync 0;
    ld.shared.u32 %v, [total]; st.u32 [%data], %v;
  })");
}

TEST_P(Code, ReductionsInLargeSharedMemory) {
  SKIP_UNLESS(takes(SE_IMAGE_PTX) &&
              getProperties().MaxSharedBytesPerBlock > 201 << 10);
  for (const auto &[HasStatic, Bytes] :
       {std::pair(false, 200U << 10), {true, 40U << 10}}) {
    const uint32_t Count = Bytes / sizeof(uint32_t);
    const auto K = must(
        must(Dev->loadModule(makeReduction(HasStatic)))
            .getKernel<Kernel<Global<uint32_t>, uint32_t, Shared<uint32_t>>>(
                "sum"));
    EXPECT_GE(K.getStaticSharedBytes(), HasStatic ? 40960U : 4U);
    const auto Data = upload(makeSequence<uint32_t>(Count, 1));
    ASSERT_OK(S.thenLaunch(256, 1, K, Data, Count,
                           Shared<uint32_t>::makeFromElementCount(Count)));
    EXPECT_EQ(download(Data)[0], Count / 2 * (Count + 1));
  }
}

TEST_P(Code, GridWideBarrier) {
  SKIP_UNLESS(takes(SE_IMAGE_PTX) &&
              Dev->supports(Capability::CooperativeLaunch));
  // Each block waits until all have counted themselves, and then counts again.
  const auto K =
      must(must(Dev->loadModule(makePTX(R"(.entry meet(.param .u64 counts) {
    .reg .pred %p; .reg .u32 %t, %blocks, %seen; .reg .u64 %at;
    ld.param.u64 %at, [counts]; mov.u32 %t, %tid.x; mov.u32 %blocks, %nctaid.x;
    setp.ne.u32 %p, %t, 0; @%p bra MET;
    atom.add.u32 %seen, [%at], 1;
  WAIT:
    ld.volatile.u32 %seen, [%at]; setp.lt.u32 %p, %seen, %blocks; @%p bra WAIT;
  MET:
    bar.sync 0;
    ld.volatile.u32 %seen, [%at]; red.add.u32 [%at+4], %seen;
  })")))
               .getKernel<Locate>("meet"));
  const unsigned Blocks = must(K.getMaxCooperativeGridSize(64));
  const auto Counts = upload(Words{0, 0});
  ASSERT_OK(S.thenLaunch(LaunchConfig(64, Blocks).setCooperative(), K, Counts));
  EXPECT_EQ(download(Counts), (Words{Blocks, Blocks * Blocks * 64}));
}

TEST_P(Code, ClusterReadsItsNeighboursSharedMemory) {
  SKIP_UNLESS(takes(SE_IMAGE_PTX) && Dev->supports(Capability::Clusters));
  const auto K =
      must(must(Dev->loadModule(makePTX(R"(.entry pair(.param .u64 out) {
    .shared .u32 mine; .reg .u32 %block, %rank, %from, %v; .reg .u64 %at;
    mov.u32 %block, %ctaid.x; st.shared.u32 [mine], %block;
    barrier.cluster.arrive; barrier.cluster.wait;
    mov.u32 %rank, %cluster_ctarank; xor.b32 %rank, %rank, 1; mov.u32 %from, mine;
    mapa.shared::cluster.u32 %from, %from, %rank; ld.shared::cluster.u32 %v, [%from];
    barrier.cluster.arrive; barrier.cluster.wait;
    ld.param.u64 %at, [out]; mad.wide.u32 %at, %block, 4, %at; st.u32 [%at], %v;
  })",
                                        "sm_90", "7.8")))
               .getKernel<Locate>("pair"));
  Graph G;
  const auto Plain = allocate<uint32_t>(4), Replayed = allocate<uint32_t>(4);
  const auto Config = LaunchConfig(1, 4).setClusterSize(2);
  ASSERT_OK(S.thenLaunch(Config, K, Plain).thenReplay(G, [&](Stream &Body) {
    Body.thenLaunch(Config, K, Replayed);
  }));
  EXPECT_EQ(download(Plain), (Words{1, 0, 3, 2}));
  EXPECT_EQ(download(Replayed), (Words{1, 0, 3, 2}));
}

TEST_P(Code, ClusterSizeThatIsCompiledIn) {
  SKIP_UNLESS(takes(SE_IMAGE_PTX) && Dev->supports(Capability::Clusters));
  const auto K = must(must(Dev->loadModule(makePTX(R"(
    .entry k(.param .u64 out) .explicitcluster .reqnctapercluster 2, 1, 1 {
    .reg .u32 %n; .reg .u64 %at;
    mov.u32 %n, %cluster_nctarank; ld.param.u64 %at, [out]; st.u32 [%at], %n;
  })",
                                                   "sm_90", "7.8")))
                          .getKernel<Locate>("k"));
  const auto Out = allocate<uint32_t>(1);
  EXPECT_FAILURE(S.thenLaunch(1, 3, K, Out), InvalidArgument, "cluster");
  ASSERT_OK(S.thenLaunch(1, 4, K, Out));
  EXPECT_EQ(download(Out), Words{2});
}

TEST_P(Code, ProgrammaticLaunchesKeepTheirOrder) {
  SKIP_UNLESS(takes(SE_IMAGE_PTX) &&
              getProperties().ComputeCapabilityMajor >= 9);
  const auto K =
      must(must(Dev->loadModule(makePTX(R"(.entry next(.param .u64 data) {
    .reg .u32 %v; .reg .u64 %at;
    griddepcontrol.launch_dependents; griddepcontrol.wait;
    ld.param.u64 %at, [data]; ld.u32 %v, [%at]; add.u32 %v, %v, 1; st.u32 [%at], %v;
  })",
                                        "sm_90", "7.8")))
               .getKernel<Locate>("next"));
  const auto Data = upload(Words{0});
  auto Chain = [&](Stream &On) {
    for (int I = 0; I < 50; ++I)
      On.thenLaunch(LaunchConfig(1, 1).setProgrammaticDependentLaunch(), K,
                    Data);
  };
  Graph G;
  Chain(S);
  ASSERT_OK(S.thenReplay(G, Chain).thenReplay(G));
  EXPECT_EQ(download(Data), Words{150});
}

} // namespace
} // namespace streamexecutor::conformance
