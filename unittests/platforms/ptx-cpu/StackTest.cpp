//===- StackTest.cpp - alloca, and the room that calls need ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Fixture.h"

namespace streamexecutor::conformance {

namespace {

TEST_F(PTXOnCPU, AllocaHoldsAllOfItsLimit) {
  expectResults(".reg .u64 %a; alloca.u64 %a, 32768; st.local.u32 [%a], %t; "
                "st.local.u32 [%a+32764], 5;"
                "ld.local.u32 %v, [%a]; .reg .u32 %w; ld.local.u32 %w, "
                "[%a+32764]; add.u32 %v, %v, %w;",
                [](unsigned Thread) { return Thread + 5; });
}

TEST_F(PTXOnCPU, AFunctionGivesBackWhatItAllocates) {
  // It is inlined once, and then is a routine, or with a barrier a subroutine.
  for (const std::string Middle : {"", "bar.sync 0;"})
    expectResults(
        ".reg .u32 %n; mov.u32 %n, 0; again: call (%v), sum, (%t, 5); add.u32 "
        "%n, %n, 1; setp.lt.u32 %q, %n, 20; @%q bra again;",
        [](unsigned Thread) { return 6 * Thread + 15; },
        R"(.func (.reg .u32 %r) sum(.reg .u32 %x, .reg .u32 %n) {
      .reg .u64 %a; .reg .pred %q; .reg .u32 %w;
      alloca.u64 %a, 4096; add.u32 %w, %x, %n; st.local.u32 [%a], %w; mov.u32 %r, 0;)" +
            Middle + R"(
      setp.ne.u32 %q, %n, 0; sub.u32 %w, %n, 1; @%q call (%r), sum, (%x, %w);
      ld.local.u32 %w, [%a]; add.u32 %r, %r, %w; ret; })");
}

TEST_F(PTXOnCPU, AllocaThatOverflowsIsAnError) {
  expectFault(
      "0", "mul.wide.u32 %p, %t, 1000; alloca.u64 %p, %p;",
      {"thread (33, 0, 0)", "line 6", "alloca.u64", "stack overflowed"});
  expectFault("0", "alloca.u64 %p, -8;", {"stack overflowed"});
  expectFault("0", "again: alloca.u64 %p, 8; bra again;", {"stack overflowed"});
  expectFault(
      "0", "call forever;", {"stack overflowed"},
      ".func forever() { .reg .u64 %a; alloca.u64 %a, 8; call forever; }");
  expectFault("0", "stacksave.u64 %p; add.u64 %p, %p, 8; stackrestore.u64 %p;",
              {"stackrestore", "not in the stack"});
}

TEST_F(PTXOnCPU, NamesMistakesInAlloca) {
  EXPECT_FAILURE(load("alloca.u64 %p, 8, 3;"), CompileFailure, "power of two");
  EXPECT_FAILURE(load("alloca.u64 %p;"), CompileFailure, "2 or 3 operands");
  EXPECT_FAILURE(load("stacksave.f32 %t;"), CompileFailure, ".u32 or .u64");
}

TEST_F(PTXOnCPU, ArgumentsAreLimitedOnlyByLocalMemory) {
  auto Declare = [](const std::string &Bytes) {
    return ".func (.reg .u32 %v) f(.param .align 8 .b8 many[" + Bytes +
           "]) { ld.param.u32 %v, [many+99996]; ret; }";
  };
  auto Call = [](const std::string &Bytes) {
    return "{ .param .align 8 .b8 many[" + Bytes +
           "]; .reg .u64 %f; mov.u64 %f, f; st.param.u32 [many+99996], %t;"
           "list: .calltargets f; call (%v), %f, (many), list; }";
  };
  expectResults(
      Call("100000"), [](unsigned Thread) { return Thread; },
      Declare("100000"));
  EXPECT_FAILURE(load(Call("400000"), Declare("400000")), CompileFailure,
                 "limit of 524288");
  EXPECT_FAILURE(load(Call("1000000000000"), Declare("1000000000000")),
                 CompileFailure, "limit of 524288");
}

} // namespace

} // namespace streamexecutor::conformance
