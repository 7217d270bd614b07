//===- Stack.cpp - alloca, and calls with long arguments ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Oracle/ThreadKernel.h"

namespace streamexecutor::conformance {

/// A function that keeps its argument in memory from `alloca`, around \p
/// Middle.
static std::string makeAllocating(const std::string &Middle) {
  return R"(.func (.reg .b32 %v) f(.reg .b32 %x, .reg .b32 %depth) {
    .reg .b32 %n; .reg .b64 %at, %bytes; .reg .pred %p;
    and.b32 %n, %x, 12; cvt.u64.u32 %bytes, %n; add.u64 %bytes, %bytes, 4;
    alloca.u64 %at, %bytes; add.u64 %bytes, %at, %bytes;
    st.local.b32 [%at], %depth; st.local.b32 [%bytes+-4], %x; mov.b32 %v, %x;
  )" + Middle +
         "ld.local.b32 %n, [%at]; MIX(%n); ld.local.b32 %n, [%bytes+-4]; "
         "MIX(%n); ret; }";
}

static void addStackCases(std::vector<OracleCase> &Cases) {
  auto Add = [&](const std::string &Name, const std::string &Body,
                 const std::string &Declarations = "") {
    Cases.push_back(makeThreadCase("stack/" + Name, LaunchConfig(72, 2), Body,
                                   Declarations));
  };
  Add("aligned", R"(
    and.b32 %r0, %v, 28; add.u32 %r0, %r0, 4; cvt.u64.u32 %d0, %r0;
    alloca.u64 %d1, %d0; alloca.u64 %d2, 20, 64; alloca.u64 %d3, %d0, 16;
    st.local.b32 [%d1], %t; st.local.b32 [%d2+16], %b; cvta.local.u64 %d0, %d3; st.b32 [%d0], %v;
    cvt.u32.u64 %r0, %d2; and.b32 %r0, %r0, 63; MIX(%r0);
    ld.local.b32 %r0, [%d1]; MIX(%r0); ld.local.b32 %r0, [%d2+16]; MIX(%r0); ld.local.b32 %r0, [%d3]; MIX(%r0);)");
  // It would overflow if the memory were not given back.
  Add("restored", R"(
    alloca.u64 %d2, 8; st.local.b32 [%d2], %v; mov.u32 %r1, 0;
  again:
    stacksave.u64 %d0; alloca.u64 %d1, 256; and.b32 %r0, %v, 252; cvt.u64.u32 %d3, %r0; add.u64 %d1, %d1, %d3;
    st.local.b32 [%d1], %r1; ld.local.b32 %r0, [%d1]; MIX(%r0); stackrestore.u64 %d0;
    add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 200; @%p0 bra again;
    ld.local.b32 %r0, [%d2]; MIX(%r0);)");
  Add("inlined",
      "mov.u32 %r1, 0; again: call (%v), f, (%v, %r1); add.u32 %r1, %r1, 1; "
      "setp.lt.u32 %p0, %r1, 200; @%p0 bra again;",
      makeAllocating("alloca.u64 %at, 256; st.local.b32 [%at], %x;"));
  const std::string Recurse = "setp.ne.u32 %p, %depth, 0; sub.u32 %n, %depth, "
                              "1; MIX(%n); @%p call (%v), f, (%v, %n);";
  Add("recursive", "and.b32 %r0, %t, 3; call (%v), f, (%v, %r0);",
      makeAllocating(Recurse));
  Add("recursive-with-barriers", "call (%v), f, (%v, 3);",
      makeAllocating("bar.sync 0;" + Recurse));
  Add("long-arguments", R"({
    .param .align 4 .b8 many[4100]; .param .b32 result;
    st.param.b32 [many], %t; st.param.b32 [many+4096], %v;
    mov.u64 %d0, ends; type: .callprototype (.param .b32 _) _ (.param .align 4 .b8 _[4100]);
    call (result), %d0, (many), type; ld.param.b32 %v, [result]; })",
      R"(.func (.param .b32 result) ends(.param .align 4 .b8 many[4100]) {
    .reg .b32 %v, %n; ld.param.b32 %v, [many]; ld.param.b32 %n, [many+4096]; MIX(%n);
    st.param.b32 [result], %v; ret; })");
}

static const OracleFamily StackFamily("stack", addStackCases);

} // namespace streamexecutor::conformance
