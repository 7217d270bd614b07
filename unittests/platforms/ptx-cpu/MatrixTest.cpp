//===- MatrixTest.cpp - Matrix instructions that go wrong -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The oracle has those that go right.
///
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Fixture.h"

namespace streamexecutor::conformance {
namespace {

const std::string TwoRegisters = "{%v, %v}", FourRegisters = "{%v, %v, %v, %v}";

std::string spellMMA(const std::string &Form, const std::string &Rest = "") {
  return "mma.sync.aligned." + Form + FourRegisters + ", " + FourRegisters +
         ", " + TwoRegisters + ", " + FourRegisters + Rest + ";";
}

std::string spellWGMMA(const std::string &Form, const std::string &Rest) {
  return "wgmma.mma_async.sync.aligned." + Form + FourRegisters + ", " + Rest +
         ";";
}

TEST_F(PTXOnCPU, RefusesAnMMAThatDoesNotExist) {
  EXPECT_OK(load(spellMMA("m16n8k16.row.col.f32.f16.f16.f32")));
  for (const auto &[Form, Phrase] :
       {std::pair("m16n8k32.row.col.f32.f16.f16.f32", "no such shape"),
        {"row.col.f32.f16.f16.f32", "no such shape"},
        {"m16n8k8.row.col.f32.f16.f16.f32",
         "operand 1 should have 2 registers"},
        {"m16n8k16.row.col.f32.f16.bf16.f32", "do not go together"},
        {"m16n8k32.row.col.f32.s8.s8.f32", "do not go together"},
        {"m16n8k16.row.col.f32.u16.u16.f32", "elements of '.u16'"},
        {"m16n8k16.row.col.f32.f16.f16", "expected a type"},
        {"m16n8k16.col.col.f32.f16.f16.f32", "only .row.col"},
        {"m16n8k16.row.f32.f16.f16.f32", "for each of A and B"},
        {"m16n8k256.row.col.s32.b1.b1.s32", ".and.popc or .xor.popc"}})
    EXPECT_FAILURE(load(spellMMA(Form)), CompileFailure, "line 6", Phrase);
  EXPECT_FAILURE(load(spellMMA("m16n8k16.row.col.satfinite.f32.f16.f16.f32")),
                 Unsupported, "'.satfinite'");
  EXPECT_FAILURE(load("mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 "
                      "{%v, %v}, {%v, %v}, {%v, %v}, {%v, %v}, %t, 4;"),
                 CompileFailure, "selector must be less than 4");
}

TEST_F(PTXOnCPU, RefusesAWGMMAThatDoesNotExist) {
  const std::string Form = "m64n8k16.f32.f16.f16";
  EXPECT_OK(load(spellWGMMA(Form, "%p, %p, 1, 1, -1, 0, 1")));
  for (const auto &[Rest, Phrase] :
       {std::pair("%p, %p, 1, 2, 1, 0, 0", "operand 4 should be 1 or -1"),
        {"%p, %p, 1, 1, 1, 0, 2", "operand 7 should be 0 or 1"},
        {"%p, %p, 1, 1, 1, 0, %t", "should be an integer constant"},
        {"%p, %p, 1, 1, 1", "at least 7 operands"},
        {"%p, %t, 1, 1, 1, 0, 0", "64 bits"},
        {"{%v, %v}, %p, 1, 1, 1, 0", "should have 4 registers"}})
    EXPECT_FAILURE(load(spellWGMMA(Form, Rest)), CompileFailure, Phrase);
  for (const char *Odd : {"m64n12k16.f32.f16.f16", "m64n264k16.f32.f16.f16",
                          "m64n8k16.f32.tf32.tf32", "m64n8k64.s32.s4.s4"})
    EXPECT_FAILURE(load(spellWGMMA(Odd, "%p, %p, 1")), CompileFailure,
                   "no such shape");
}

TEST_F(PTXOnCPU, RefusesAWMMAThatDoesNotExist) {
  for (const auto &[Form, Phrase] :
       {std::pair("a.sync.aligned.row.m16n16k16.f32", "no such fragment"),
        {"c.sync.aligned.row.m16n16k16.s8", "no such fragment"},
        {"a.sync.aligned.row.m16n16k8.f16", "no such fragment"},
        {"a.sync.aligned.col.m8n8k32.s4", "A must be .row"},
        {"a.sync.aligned.m8n8k32.s4", ".row or .col"},
        {"a.sync.aligned.row.m16n16k16.f16", "should have 8 registers"}})
    EXPECT_FAILURE(load("wmma.load." + std::string(Form) + " {%v}, [%p];"),
                   CompileFailure, Phrase);
  EXPECT_FAILURE(load("wmma.mma.sync.aligned.row.col.m16n8k16.f32.f32 {%v}, "
                      "{%v}, {%v}, {%v};"),
                 CompileFailure, "no such shape");
}

TEST_F(PTXOnCPU, MultipliesConstants) {
  expectResults(
      "{ .reg .f32 %d; mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"
      "{_, _, _, %d}, {0, 0x40004000}, {0x3C004200}, {0.0, 0.0, 0.0, "
      "0f40A00000};"
      "cvt.rzi.u32.f32 %v, %d; }",
      [](unsigned) { return 4 * 2 * (1 + 3) + 5; });
}

TEST_F(PTXOnCPU, ChecksWhatMatrixInstructionsAccess) {
  const std::string Tile = ".shared .align 1024 .b8 tile[256];",
                    Start = "mov.u32 %v, tile; mad.lo.u32 %v, %t, 16, %v;";
  expectFault("1",
              Start + "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%v}, [%v];",
              {"shared address", "out of bounds"}, Tile);
  expectFault("1",
              Start + "stmatrix.sync.aligned.m8n8.x1.shared.b16 [%v+8], {%t};",
              {"misaligned"}, Tile);
  expectFault("1", "ldmatrix.sync.aligned.m8n8.x1.b16 {%v}, [%p];",
              {"out of bounds"});
  expectFault("1", "wmma.load.a.sync.aligned.row.m8n8k32.s4 {%v}, [%p], 128;",
              {"out of bounds"});
  expectFault("1",
              "wmma.store.d.sync.aligned.col.m8n8k32.s32 [%p+4], {%t, %t};",
              {"out of bounds"});
  // Its second core matrix is 256 bytes after the first.
  expectFault("1",
              "mov.b64 %p, 0x100000;" +
                  spellWGMMA("m64n8k32.s32.s8.s8", FourRegisters + ", %p, 1"),
              {"shared address", "out of bounds"}, Tile);
}

TEST_F(PTXOnCPU, AProductNeedsItsWholeWarp) {
  expectFault("0",
              "setp.eq.u32 %q, %t, 5; @%q exit;" +
                  spellMMA("m16n8k16.row.col.f32.f16.f16.f32"),
              {"all 32 threads"});
}

} // namespace
} // namespace streamexecutor::conformance
