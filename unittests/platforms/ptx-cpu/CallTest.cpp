//===- CallTest.cpp - Calls, direct, indirect and recursive ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Fixture.h"

namespace streamexecutor::conformance {
namespace {

TEST_F(PTXOnCPU, IndirectBranchAndRecursionInRegisters) {
  EXPECT_OK(run(R"(
    targets: .branchtargets even, odd;
    and.b32 %v, %t, 1; brx.idx %v, targets;
    even: call (%v), sum, (%t); mad.lo.u32 %t, %t, %t, %t; shr.u32 %t, %t, 1; setp.ne.u32 %q, %t, %v; @%q trap; ret;
    odd: setp.ne.u32 %q, %v, 1; @%q trap;)",
                R"(
    .func (.reg .u32 %r) sum(.reg .u32 %n) {
      .reg .pred %z; .reg .u32 %less;
      mov.u32 %r, 0; setp.eq.u32 %z, %n, 0; @%z ret;
      sub.u32 %less, %n, 1; call (%r), sum, (%less); add.u32 %r, %r, %n;
    })"));
}

TEST_F(PTXOnCPU, ALoopMayPollThroughARecursiveFunction) {
  expectResults(R"(
    .reg .u32 %last; sub.u32 %last, 63, %t;
    again: call (%v), peek, (2); setp.ne.u32 %q, %v, %last; @%q bra again;
    red.global.add.u32 [turn], 1;)",
                [](unsigned T) { return 63 - T; }, R"(
    .global .u32 turn;
    .func (.reg .u32 %r) peek(.reg .u32 %n) {
      .reg .pred %z; atom.global.or.b32 %r, [turn], 0;
      setp.eq.u32 %z, %n, 0; sub.u32 %n, %n, 1; @!%z call (%r), peek, (%n);
    })");
}

TEST_F(PTXOnCPU, RecursionMayPassBarriers) {
  expectResults(
      "call (%v), count, (3, %t);", [](unsigned T) { return 3 * (T + 10); }, R"(
    .func (.reg .u32 %r) count(.reg .u32 %n, .reg .u32 %t) {
      .reg .pred %z; .reg .u32 %less, %few;
      mov.u32 %r, 0; setp.eq.u32 %z, %n, 0; @%z ret;
      setp.lt.u32 %z, %t, 10; bar.red.popc.u32 %few, 0, %z;
      sub.u32 %less, %n, 1; call (%r), count, (%less, %t); add.u32 %r, %r, %few; add.u32 %r, %r, %t;
    })");
}

TEST_F(PTXOnCPU, PointersReachOnlyFunctionsWhoseAddressIsTaken) {
  expectResults(R"(
    .reg .u64 %f; any: .callprototype (.reg .u32 _) _ (.reg .u32 _);
    and.b32 %v, %t, 1; ld.global.u64 %f, table[%v]; call (%v), %f, (%t), any;)",
                [](unsigned T) { return T % 2 ? T * 2 : T + 1; }, R"(
    .func (.reg .u32 %r) next(.reg .u32 %n) { add.u32 %r, %n, 1; }
    .func (.reg .u32 %r) twice(.reg .u32 %n) {
      .local .u32 more_than_the_spare_stack[10000];
      st.local.u32 more_than_the_spare_stack[%n], %n;
      ld.local.u32 %r, more_than_the_spare_stack[%n]; add.u32 %r, %r, %n;
    }
    .func (.reg .u32 %r) refused(.reg .u32 %n) { tcgen05.fence::after_thread_sync; }
    .global .u64 table[] = {next, twice};)");
}

TEST_F(PTXOnCPU, CallsTakeTurnsAtLocalMemory) {
  std::string Calls = ".local .u32 kept; mov.u32 %v, 0;";
  for (int I = 0; I < 20; ++I)
    Calls += "call (%v), next, (%v); st.local.u32 [kept], %t;";
  expectResults(
      Calls + "call (%v), next, (%v); ld.local.u32 %t, [kept];",
      [](unsigned) { return 21; }, R"(
    .func (.reg .u32 %r) next(.reg .u32 %n) {
      .local .u32 big[10000]; st.local.u32 [big], %n; ld.local.u32 %r, [big]; add.u32 %r, %r, 1;
    })");
}

TEST_F(PTXOnCPU, ParametersKeepTheirWidthsAndMayBeResultsToo) {
  expectResults(R"(
    .param .b32 x; shl.b32 %v, %t, 2; st.param.b32 [x], %v; call (x), low, (x); ld.param.b32 %v, [x];)",
                [](unsigned T) { return static_cast<int8_t>(T * 4); }, R"(
    .func (.param .b32 r) low(.param .b32 n) {
      .reg .s32 %n; st.param.b32 [r], 0; ld.param.s8 %n, [n]; st.param.b32 [r], %n;
    })");
}

TEST_F(PTXOnCPU, Prints) {
  testing::internal::CaptureStdout();
  EXPECT_OK(run(
      R"(
    .local .align 8 .b8 list[16]; .reg .u64 %f, %l;
    setp.ne.u32 %q, %t, 33; @%q ret;
    st.local.u32 [list], %t; st.local.f64 [list+8], 0.5;
    cvta.global.u64 %f, format; cvta.local.u64 %l, list; call (%v), vprintf, (%f, %l);)",
      // The format is "%4d %g%n%%\n".
      ".extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 l); "
      ".global .b8 format[] = {37,52,100,32,37,103,37,110,37,37,10,0};"));
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "  33 0.5%n%\n");
}

} // namespace
} // namespace streamexecutor::conformance
