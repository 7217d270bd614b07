//===- OverlapTest.cpp - Finding and inserting waits ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "PTX/Overlap.h"
#include "Conformance/Testing.h"

namespace streamexecutor::conformance {
namespace {

constexpr const char *OverlapHeader = ".version 8.0\n.target sm_90\n";

/// Says whether a kernel waits "always", "maybe" or "never".
std::string describeWaits(const std::string &Code,
                          const std::string &Functions = "") {
  const std::string Text =
      OverlapHeader + Functions + ".entry k() {" + Code + "}";
  const ptx::KernelWaits Waits =
      ptx::findWaits(must(ptx::parseModule(Text))).lookup("k");
  EXPECT_TRUE(Waits.MayWait || !Waits.AlwaysWaits);
  if (Waits.AlwaysWaits)
    return "always";
  return Waits.MayWait ? "maybe" : "never";
}

std::string withInsertedWaits(const std::string &Text, unsigned Blocks = 0) {
  const auto Result = ptx::insertWaits(must(ptx::parseModule(Text)), Blocks);
  return Result ? Result->Text : "refused";
}

bool isSlowedByWaits(const std::string &Code) {
  const std::string Text = OverlapHeader + std::string(R"(
    .func load() { ld.global.nc.u32 %r, [%a]; }
    .func store() { st.u32 [%a], 1; }
    .func copy() { call load; call store; }
    .func reload() { call store; call load; }
    .entry k() {)") + Code +
                           "}";
  const auto Result = ptx::insertWaits(must(ptx::parseModule(Text)), 0);
  EXPECT_TRUE(Result);
  return Result && Result->SlowedKernels.count("k");
}

TEST(PTXOverlap, OnlyAWaitThatCannotBeSkippedAlwaysHappens) {
  const std::string Wait = "griddepcontrol.wait;";
  EXPECT_EQ(describeWaits("@%p mov.u32 %r, 1; {" + Wait + "} ret;"), "always");
  for (const char *Before : {"@%p ", "@!%p ", "L:", "@%p bra L;", "@%p ret;",
                             "@%p exit;", "brx.idx %r, T;", "call f;"})
    EXPECT_EQ(describeWaits(Before + Wait), "maybe") << Before;
}

TEST(PTXOverlap, CommentsStringsAndTriggersAreNotWaits) {
  EXPECT_EQ(describeWaits("ret;"), "never");
  EXPECT_EQ(describeWaits("/* griddepcontrol.wait; */"
                          ".pragma \"griddepcontrol.wait;\";"
                          "griddepcontrol.launch_dependents;"),
            "never");
}

TEST(PTXOverlap, FindsWaitsInCallees) {
  const std::string Functions = R"(
    .func inner();
    .func (.reg .b32 r) outer() { call inner; call (r), outer; }
    .func inner() { griddepcontrol.wait; }
    .func idle() {}
    .func other();
    .alias other, inner;
  )";
  EXPECT_EQ(describeWaits("call.uni (%r), outer, ();", Functions), "maybe");
  EXPECT_EQ(describeWaits("call other;", Functions), "maybe");
  EXPECT_EQ(describeWaits("call %x, (), P;", Functions), "maybe");
  EXPECT_EQ(describeWaits("call idle;", Functions), "never");
}

TEST(PTXOverlap, RewritesWithoutMovingLines) {
  EXPECT_EQ(withInsertedWaits(".version 6.4\r\n.target sm_75, debug\r\n"
                              ".func f() { ldu.global.u32 %r, [%a]; }\r\n"
                              ".extern .entry e();\r\n"
                              ".entry k() {// ld.global.nc\r\n"
                              "L: ld.global.cg.nc.u32 %r, [%a]; }"),
            ".version 7.8\r\n.target sm_90, debug\r\n"
            ".func f() { ld.global.u32 %r, [%a]; }\r\n"
            ".extern .entry e();\r\n"
            ".entry k() { griddepcontrol.wait;// ld.global.nc\r\n"
            "L: ld.global.cg.u32 %r, [%a]; }");
}

TEST(PTXOverlap, KeepsLaterVersionsAndTargets) {
  for (const char *Text :
       {".version 8.0 .target sm_90a", ".version 7.10 .target sm_100f"})
    EXPECT_EQ(withInsertedWaits(Text), Text);
}

TEST(PTXOverlap, SmallGridsTriggerAfterTheWait) {
  const std::string Text =
      withInsertedWaits(OverlapHeader + std::string(".entry k(){}"), 132);
  const ptx::Module M = must(ptx::parseModule(Text));
  EXPECT_TRUE(ptx::findWaits(M).lookup("k").AlwaysWaits);
  EXPECT_EQ(M.Source.count('\n'), 2U);
  EXPECT_TRUE(M.Source.contains(
      ", 132; @%se_few griddepcontrol.launch_dependents; }}"));
}

TEST(PTXOverlap, RefusesWhatCannotBeRaised) {
  for (const char *Rest : {
           "sm_13",
           "sm_61 .entry k() { bar.sync 0; }",
           "sm_61 .entry k() { ld.shared.u32 a, [b]; }",
           "sm_61 .func f() { st.volatile.u32 [a], b; }",
           "sm_70 .address_size 32",
           "sm_70 .target sm_75",
           "sm_70 .func f() { tex.1d.v4.s32.s32 {a, b, c, d}, [t, {x}]; }",
           "sm_70 .entry k() { suld.b.1d.b32.trap a, [s, {x}]; }",
           "sm_70 .entry k() { shfl.up.b32 a, b, 1, 0; }",
           "sm_70 .entry k() { mov ??; }",
       })
    EXPECT_EQ(withInsertedWaits(std::string(".version 6.3 .target ") + Rest),
              "refused")
        << Rest;
  EXPECT_NE(withInsertedWaits(
                ".version 6.3 .target sm_52 .entry k() { st.u32 [a], b; }"),
            "refused");
}

TEST(PTXOverlap, ALoadThatMayFollowAStoreSlowsAKernel) {
  const std::string Load = "ld.global.nc.u32 %r, [%a];",
                    Store = "st.global.u32 [%b], %r;";
  EXPECT_FALSE(isSlowedByWaits(Load + Store));
  EXPECT_FALSE(isSlowedByWaits("L:" + Load + "@%p bra L;" + Store));
  EXPECT_FALSE(isSlowedByWaits("st.shared.u32 [%s], 1;" + Load));
  EXPECT_FALSE(isSlowedByWaits(Store + "ld.global.u32 %r, [%a];"));
  EXPECT_FALSE(isSlowedByWaits("call copy;"));
  EXPECT_TRUE(isSlowedByWaits("atom.add.u32 %r, [%b], 1;" + Load));
  EXPECT_TRUE(isSlowedByWaits("L:" + Load + Store + "@%p bra L;"));
  EXPECT_TRUE(
      isSlowedByWaits("L:" + Load + "M: @%p bra L;" + Store + "bra M;"));
  EXPECT_TRUE(isSlowedByWaits("L: call copy; @%p bra L;"));
  EXPECT_TRUE(isSlowedByWaits("call reload;"));
}

} // namespace
} // namespace streamexecutor::conformance
