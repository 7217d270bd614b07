//===- EffectsTest.cpp - The memory that a kernel may touch ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "PTX/Effects.h"
#include "Conformance/Testing.h"

namespace streamexecutor::conformance {
namespace {

/// Analyses a kernel whose %a and %b are buffers, and whose %raw is not. Names
/// the buffers written, or says "unknown", and then what it does to variables.
std::string describeEffects(const std::string &Code,
                            const std::string &Declarations = "") {
  const std::string Text = ".version 8.0\n.target sm_90\n" + Declarations + R"(
    .entry k(.param .u64 a, .param .u64 b, .param .u64 raw) {
      .reg .b64 %a, %b, %raw, %x<4>; .reg .b32 %r<4>; .reg .pred %p;
      ld.param.u64 %a, [a]; ld.param.u64 %b, [b]; ld.param.u64 %raw, [raw];
  )" + Code + "}";
  const ptx::Module M = must(ptx::parseModule(Text));
  llvm::SmallBitVector IsBuffer(3, true);
  const ptx::Effects E = ptx::EffectFinder(M).find("k", IsBuffer.reset(2));
  std::string Result = E.Written[0] ? "a" : "";
  Result += E.Written[1] ? "b" : "";
  if (E.IsUnknown) {
    EXPECT_EQ(Result, "ab");
    Result = "unknown";
  }
  return Result + (E.NamesVariables ? " names" : "") +
         (E.MayChangeVariables ? " changes" : "");
}

/// The effects of a store to the address that \p Code leaves in %x0.
std::string describeStoreAfter(const std::string &Code,
                               const std::string &Declarations = "") {
  return describeEffects(Code + "st.u32 [%x0], 1;", Declarations);
}

constexpr const char *WorstEffects = "unknown names changes";

TEST(PTXEffects, TellsWritesFromReads) {
  for (const char *Code : {
           "ld.global.nc.u32 %r0, [%a]; st.global.u32 [%b+4], %r0;",
           "atom.add.u32 %r0, [%b], 1; prefetch.global.L2 [%raw];",
           "red.global.add.u32 [%b], 1; st.shared.u32 [%r0], 1;",
           "discard.global.L2 [%b], 128;",
           "cp.async.ca.shared.global [%r0], [%a], 4; st.u8 [%b], 1;",
           "cp.async.commit_group; cp.async.wait_all; st.u8 [%b], 1;",
           "cp.async.bulk.global.shared::cta.bulk_group [%b], [%r0], 16;",
           "wmma.load.c.sync.f32 {%r0}, [%a]; wmma.store.d.sync [%b], {%r0};",
           "multimem.ld_reduce.add.u32 %r0, [%a]; multimem.st.b32 [%b], %r0;",
       })
    EXPECT_EQ(describeEffects(Code), "b") << Code;
}

TEST(PTXEffects, AsynchronousAccessesNeedAProvedAddress) {
  // Each accesses %x0, and the second says whether it writes there.
  for (const auto &[Code, Written] :
       {std::pair("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::"
                  "bytes [%r0], [%x0], 16, [%r1];",
                  ""),
        {"cp.async.bulk.global.shared::cta.bulk_group [%x0], [%r0], 16;", "b"},
        {"cp.reduce.async.bulk.global.shared::cta.add.u32 [%x0], [%r0], 16;",
         "b"},
        {"wmma.load.a.sync.aligned.row.m16n16k16.f16 {%r0}, [%x0], %r1;", ""},
        {"wmma.store.d.sync.aligned.global.f32 [%x0], {%r0}, %r1;", "b"},
        {"st.async.release.gpu.global.u32 [%x0], %r0;", "b"},
        {"red.async.release.gpu.global.add.u32 [%x0], %r0;", "b"},
        {"st.async.mbarrier::complete_tx::bytes.u32 [%x0], %r0, [%x0];",
         "b"}}) {
    EXPECT_EQ(describeEffects(std::string("mov.u64 %x0, %b;") + Code), Written)
        << Code;
    EXPECT_EQ(describeEffects(std::string("mov.u64 %x0, %raw;") + Code),
              "unknown")
        << Code;
  }
}

TEST(PTXEffects, FollowsAnAddressThroughOffsets) {
  for (const char *Code : {
           "cvta.to.global.u64 %x0, %b;",
           "ld.u64 %x1, [%a]; add.s64 %x0, %x1, %b;",
           "mad.wide.s32 %x0, %r0, 4, %b;",
           "shl.b64 %x1, %raw, 2; sub.s64 %x0, %b, %x1;",
           "ld.param.s32 %x1, [raw]; sub.s64 %x0, %b, %x1;",
           "sub.s64 %x1, %raw, %raw; mad.lo.s64 %x0, %x1, 4, %b;",
           "and.b64 %x1, %b, -16; or.b64 %x0, %x1, 4;",
           "and.b64 %x1, %a, 15; sub.s64 %x0, %b, %x1;",
           "L: add.s64 %x0, %x1, 4; mov.b64 %x1, %x0; mov.b64 %x1, %b; bra L;",
           "setp.eq.u64 %p, %a, 0; selp.b64 %x0, %b, %b, %p;",
       })
    EXPECT_EQ(describeStoreAfter(Code), "b") << Code;
  EXPECT_EQ(describeStoreAfter("selp.b64 %x0, %a, %b, %p;"), "ab");
}

TEST(PTXEffects, AnAddressThatIsNotProvedIsUnknown) {
  for (const char *Code : {
           "",
           "mov.b64 %x0, %x0;",
           "mov.b64 %x0, %raw;",
           "ld.u64 %x0, [%a];",
           "selp.b64 %x0, %a, %raw, %p;",
           "mov.b64 %x0, %a; @%p mov.b64 %x0, 64;",
           "sub.s64 %x1, %a, %b; add.s64 %x0, %raw, %x1;",
           "sub.s64 %x1, %raw, %a; add.s64 %x0, %a, %x1;",
           "sub.s64 %x1, %a, %raw; add.s64 %x0, %raw, %x1;",
           "ld.u64 %x2, [%b]; sub.s64 %x1, %raw, %x2; add.s64 %x0, %a, %x1;",
           "ld.param.v2.u64 {%x1, %x2}, [raw]; sub.s64 %x0, %a, %x1;",
           "neg.s64 %x1, %a; add.s64 %x2, %x1, %raw; add.s64 %x0, %a, %x2;",
           "and.b64 %x1, %a, 15; add.s64 %x0, %raw, %x1;",
           "xor.b64 %x0, %a, %raw;",
           "add.cc.u64 %x0, %a, 1;",
           "mov.b64 {%r0, %r1}, %a; mov.b64 %x0, {%r0, %r2};",
           "ld.param.u64 %x0, [a+8];",
           "mov.b64 %x1, a; ld.param.u64 %x0, [%x1];",
       })
    EXPECT_EQ(describeStoreAfter(Code), "unknown") << Code;
  EXPECT_EQ(describeEffects("ld.global.u32 %r0, [%raw];"), "unknown");
}

TEST(PTXEffects, PrivateMemoryDoesNotCount) {
  const std::string Code = ".local .b32 l; cvta.local.u64 %x0, l;";
  EXPECT_EQ(describeStoreAfter(Code), "");
  EXPECT_EQ(describeStoreAfter(Code + "@%p mov.b64 %x0, %a;"), "a");
  EXPECT_EQ(describeEffects(Code + "st.global.u32 [%x0], 1;"), "unknown");
}

TEST(PTXEffects, AStoredAddressCountsAsWritten) {
  EXPECT_EQ(describeEffects("st.shared.u64 [%r0], %a;"), "a");
  EXPECT_EQ(describeEffects("cvt.u32.u64 %r0, %a; st.v2.u32 [%b], {%r1, %r0};"),
            "ab");
}

TEST(PTXEffects, AnInnerNameHidesAnOuterOneFromItsDeclaration) {
  EXPECT_EQ(describeEffects("{ .reg .b64 %a; mov.b64 %a, %b; st.u8 [%a], 1; }"),
            "b");
  EXPECT_EQ(describeEffects("{ st.u8 [%a], 1; .reg .b64 %a; mov.b64 %a, %b; }"),
            "a");
  EXPECT_EQ(describeStoreAfter("{ .reg .b64 %x<1>; mov.b64 %x1, %a; }"
                               "mov.b64 %x0, %x1;"),
            "a");
}

TEST(PTXEffects, FollowsCalls) {
  const std::string Functions = R"(
    .func (.param .b64 r) next(.param .b64 p) {
      .reg .b64 %x; ld.param.b64 %x, [p]; add.s64 %x, %x, 4;
      st.param.b64 [r+0], %x;
    }
    .func set(.reg .b64 %to) { st.u32 [%to], 1; call set, (%to); }
    .func other(.reg .b64 %to);
    .alias other, set;
  )";
  EXPECT_EQ(describeStoreAfter("{ .param .b64 p, r; st.param.b64 [p], %b;"
                               "call (r), next, (p); ld.param.b64 %x0, [r]; }"
                               "{ .param .b64 p; st.param.b64 [p], %raw; }",
                               Functions),
            "b");
  EXPECT_EQ(describeEffects("call other, (%a);", Functions), "a");
  EXPECT_EQ(describeEffects("call set, (%raw);", Functions), "unknown");
}

TEST(PTXEffects, CallsThatCannotBeFollowedAreUnknown) {
  const std::string Outside = ".global .b8 s[2];"
                              ".extern .func vprintf(.reg .b64 p);"
                              ".extern .func __assertfail(.reg .b64 p);";
  const std::string Code = "cvta.global.u64 %x0, s;";
  EXPECT_EQ(describeEffects("call vprintf, (%a);", Outside), "unknown");
  EXPECT_EQ(describeEffects(Code + "call vprintf, (%x0);", Outside),
            WorstEffects);
  EXPECT_EQ(describeEffects(Code + "call __assertfail, (%x0);", Outside),
            " names");
  EXPECT_EQ(describeEffects("P: .callprototype _(); call %raw, (), P;"),
            WorstEffects);
}

TEST(PTXEffects, TellsReadingAVariableFromChangingIt) {
  const std::string Variables =
      ".global .b32 g[2]; .const .b32 c; .global .u64 p = generic(g);";
  auto Describe = [&](const char *Code) {
    return describeEffects(Code, Variables);
  };
  EXPECT_EQ(Describe(""), "");
  EXPECT_EQ(Describe("ld.const.u32 %r0, [c];"), " names");
  EXPECT_EQ(Describe("mov.u64 %x0, g; ld.global.u32 %r0, [%x0+4];"), " names");
  EXPECT_EQ(Describe("st.global.u32 [g], 1;"), WorstEffects);
  EXPECT_EQ(Describe("st.global.u32 g[1], 1;"), WorstEffects);
  EXPECT_EQ(Describe("mov.u64 %x0, g; st.u64 [%a], %x0;"), "a names changes");
  EXPECT_EQ(Describe("ld.global.u64 %x0, [p]; st.u64 [%a], %x0;"),
            "a names changes");
}

TEST(PTXEffects, InstructionsThatAreNotListedAreUnknown) {
  for (const char *Code : {
           "novel.b32 %r0, %r1;",
           "add.u32 %r0, [%a], 1;",
           "tex.1d.v4.s32.s32 {%r0, %r1, %r2, %r3}, [%raw, {%r0}];",
           "cp.async.bulk.tensor.1d.global.shared::cta [%a, {%r0}], [%r1];",
           "cp.async.bulk.tensor.1d.shared.global [%r0], [%a, {0}], [%r1];",
           "cp.reduce.async.bulk.tensor.1d.global.add [%a, {%r0}], [%r1];",
           "tensormap.replace.tile.global_address.b1024.b64 [%a], %b;",
           "tensormap.cp_fenceproxy.global.shared::cta [%a], [%r0], 128;",
           "fence.proxy.tensormap::generic.acquire.gpu [%a], 128;",
           "tcgen05.commit.mbarrier::arrive::one.b64 [%a];",
       })
    EXPECT_EQ(describeEffects(Code), "unknown") << Code;
}

TEST(PTXEffects, WhatCannotBeReadGetsTheWorstAnswer) {
  EXPECT_EQ(describeEffects("mov ??;"), WorstEffects);
  EXPECT_EQ(describeEffects("call f;", ".func f() { mov ??; }"), WorstEffects);
  EXPECT_EQ(describeEffects("", ".func f() { mov ??; }"), "");
  const ptx::Module M = must(ptx::parseModule(".version 8.0 .target sm_90"));
  EXPECT_TRUE(ptx::EffectFinder(M).find("missing", {}).IsUnknown);
}

TEST(PTXEffects, EachAnswerDependsOnWhichParametersAreBuffers) {
  const ptx::Module M = must(
      ptx::parseModule(".version 8.0 .target sm_90 .entry k(.param .u64 a) {"
                       ".reg .b64 %a; ld.param.u64 %a, [a]; st.u8 [%a], 1; }"));
  ptx::EffectFinder Finder(M);
  for (const bool IsBuffer : {true, false, true})
    EXPECT_EQ(Finder.find("k", llvm::SmallBitVector(1, IsBuffer)).IsUnknown,
              !IsBuffer);
}

} // namespace
} // namespace streamexecutor::conformance
