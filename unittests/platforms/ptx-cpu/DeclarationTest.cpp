//===- DeclarationTest.cpp - Rare forms, and unusable ones ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "PTX/Toolkit.h"
#include "platforms/ptx-cpu/Fixture.h"

namespace streamexecutor::conformance {
namespace {

/// Launches one thread of a kernel, and returns the word that it stores.
template <typename... Ts>
unsigned runForWord(const Device &Dev, const Module &M, const char *Name,
                    Ts... More) {
  const auto Out = upload(Dev, std::vector<unsigned>{0});
  must(must(Dev.createStream())
           .thenLaunch(1, 1, must(M.getKernel(Name)), Out, More...)
           .blockHostUntilDone());
  return download(Dev, Out)[0];
}

TEST_F(PTXOnCPU, RareDeclarationsRun) {
  struct Case {
    std::string Declarations, Body;
    unsigned Wanted;
  };
  const std::string Sum = R"(
    .func (.param .u32 s) sum(.param .u32 n, .param .align 4 .b8 a[]) {
      .reg .u32 c, x, y; .reg .pred z; ld.param.u32 c, [n]; mov.u32 x, 0;
      setp.eq.u32 z, c, 0; @z bra done;
      { .param .align 4 .b8 b[8]; .param .u32 t; sub.u32 c, c, 1;
        st.param.u32 [b+4], 100; call (t), sum, (c, b); ld.param.u32 x, [t]; }
      ld.param.u32 y, [a+4]; add.u32 x, x, y;
      done: st.param.u32 [s], x; })";
  const Case Cases[] = {
      {"",
       "mov.u32 r, 2; T: .branchtargets A, N<2>; brx.idx r, T;"
       "N1: mov.u32 r, 7; bra A; N0: mov.u32 r, 8; A:",
       7},
      {".global .u32 g<3>; .global .u64 last = g2;",
       "st.global.u32 [g2], 5; st.global.u32 [g1], 6; ld.global.u64 d, [last];"
       "ld.global.u32 r, [d];",
       5},
      {".shared .u32 s<2>;",
       "st.shared.u32 [s1], 5; st.shared.u32 [s0], 6; ld.shared.u32 r, [s1];",
       5},
      {".global .u32 a = 1;",
       "{ .global .u32 a = 9; .global .u64 b = a; ld.global.u64 d, [b]; }"
       "ld.global.u32 r, [d];",
       9},
      {".global .u32 a = 3;", "{ ld.global.u32 r, [a]; .local .u32 a; }", 3},
      {".const .u32 a[] = {1, 2, 3};", "ld.const.u32 r, [a+1<<3];", 3},
      {".global .align 2097152 .u32 a;",
       "mov.u64 d, a; cvt.u32.u64 r, d; and.b32 r, r, 2097151; add.u32 r, r, "
       "1;",
       1},
      {".func (.reg .u32 c) f(.reg .u32 a, .reg .u32 b) { sub.u32 c, a, b; }",
       ".func (.reg .u32 c) g(.reg .u32 a, .reg .u32 b); .alias g, f;"
       "call (r), g, (WARP_SZ + 1, (3));",
       30},
      {Sum,
       ".param .align 4 .b8 v[8]; .param .u32 w; st.param.u32 [v+4], 7;"
       "call (w), sum, (3, v); ld.param.u32 r, [w];",
       207},
      {Sum,
       ".param .u32 w; call (w), sum, (0); ld.param.u32 r, [w]; add.u32 r, r, "
       "4;",
       4},
  };
  const Device Dev = open();
  for (const Case &C : Cases) {
    const std::string Text = makePTX(
        C.Declarations + ".entry k(.param .u64 o) { .reg .u32 r; .reg .u64 d;" +
            C.Body + " ld.param.u64 d, [o]; st.global.u32 [d], r; }",
        "sm_90", "8.0");
    SCOPED_TRACE(Text);
    EXPECT_EQ(runForWord(Dev, must(Dev.loadModule(Text)), "k"), C.Wanted);
    if (hasAssembler()) {
      EXPECT_OK(compileWith("ptxas", Text, {"-arch=sm_90"}));
    }
  }
}

TEST_F(PTXOnCPU, OldKernelsDeclareParametersInTheirBodies) {
  const Device Dev = open();
  const Module M = must(Dev.loadModule(R"(.version 1.3 .target sm_10
    .local .b8 huge[4000000000]; .const[0] .u32 c = 2;
    .entry k { .param .u64 o; .reg .u64 d; .reg .u32 r, s;
      { .param .u32 n; ld.param.u32 r, [n]; } .param .u32 n;
      ld.param.u32 s, [n]; sub.u32 r, r, s; ld.const[0].u32 s, [c];
      ld.param.u64 d, [o]; add.u32 r, r, s; st.global.u32 [d], r; exit; })"));
  EXPECT_EQ(runForWord(Dev, M, "k", 41U, 1U), 42U);
}

TEST_F(PTXOnCPU, ALongRangeOfLabelsEndsAtTheFirstThatIsMissing) {
  EXPECT_FAILURE(load("T: .branchtargets N<4000000000>; brx.idx %t, T; N0:"),
                 CompileFailure, "no label 'N1'");
}

TEST_F(PTXOnCPU, AVariableThatCannotBeLaidOutCostsOnlyItsUsers) {
  const std::string Declarations =
      ".const .b8 huge[3000000000]; .const .u32 small = 7; .global .u64 far = "
      "huge;"
      ".global .u32 crowded[1] = {1, 2}; .extern .global .u32 outside;"
      ".global .u64 dangling = outside; .func f() { .const .b8 "
      "own[3000000000]; }";
  EXPECT_FAILURE(load("mov.u64 %p, far;", Declarations), OutOfMemory, "'huge'");
  EXPECT_FAILURE(load("call f;", Declarations), OutOfMemory, "'own'");
  EXPECT_FAILURE(load("mov.u64 %p, crowded;", Declarations), CompileFailure,
                 "too many initializers");
  EXPECT_FAILURE(load("mov.u64 %p, dangling;", Declarations), CompileFailure,
                 "line 4");
  expectResults(
      "ld.const.u32 %v, [small];", [](unsigned) { return 7; }, Declarations);
}

TEST_F(PTXOnCPU, AnIndirectCallDoesWithoutFunctionsThatItsKernelNeverNames) {
  const Device Dev = open();
  auto MakeCaller = [](const std::string &Name, const std::string &Table) {
    return ".entry " + Name +
           "(.param .u64 o) { .reg .u64 d; .param .u32 w; .reg .u32 r;"
           "ld.global.u64 d, [" +
           Table +
           "]; P: .callprototype (.param .u32 _) _ ();"
           "call (w), d, P; ld.param.u32 r, [w]; ld.param.u64 d, [o]; st.u32 "
           "[d], r; }";
  };
  const Module M = must(
      Dev.loadModule(makePTX(R"(
    .func (.param .u32 r) good() { st.param.u32 [r], 5; }
    .func (.param .u32 r) novel() { tcgen05.fence::after_thread_sync; }
    .func (.param .u32 r) broken() { ? }
    .global .u64 slot, a = good, b = novel, c = broken;
    .entry fill(.param .u64 o) {
      .reg .u64 d; ld.global.u64 d, [a]; st.global.u64 [slot], d; })" +
                             MakeCaller("k", "slot") + MakeCaller("j", "b"))));
  runForWord(Dev, M, "fill");
  EXPECT_EQ(runForWord(Dev, M, "k"), 5U);
  EXPECT_FAILURE(M.getKernel("j"), Unsupported, "tcgen05");
}

} // namespace
} // namespace streamexecutor::conformance
