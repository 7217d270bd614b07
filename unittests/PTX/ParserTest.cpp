//===- ParserTest.cpp - Reading PTX ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Kernels.h"
#include "Conformance/Testing.h"
#include "PTX/Body.h"

namespace streamexecutor::conformance {
namespace {

Expected<ptx::Body> parseOnlyBody(const std::string &Text) {
  Expected<ptx::Module> M = ptx::parseModule(Text);
  return M ? ptx::parseBody(*M, M->Functions.back()) : M.takeError();
}

TEST(PTXParser, ReadsDeclarations) {
  const std::string Text = makePTX(R"(
    .file 1 "a // { b.cu"
    /* .entry commented() {} */
    .global .align 8 .v2 .f32 table[3][2] = {{1.0}, {2.0}};
    .extern .func (.param .b32 r) helper(.param .b64 a);
    .visible .entry k(.param .align 16 .b8 s[24], .param .u64 .ptr .global .align 4 p) .maxntid 32, 2 .minnctapersm 1 { ret; }
    .section .debug_str { label: .b8 1, 2 }
  )",
                                   "sm_90a, debug");
  const ptx::Module M = must(ptx::parseModule(Text));
  EXPECT_EQ(std::tuple(M.TheTarget.Major, M.TheTarget.Suffix),
            std::tuple(9U, 'a'));
  EXPECT_EQ(M.Variables.at(0).getBytes(), 48U);
  ASSERT_EQ(M.Functions.size(), 2U);
  const ptx::Function &K = M.Functions[1];
  EXPECT_EQ(std::tuple(K.Parameters[0].getBytes(), K.Parameters[0].Alignment),
            std::tuple(24U, 16U));
  EXPECT_TRUE(K.Parameters[1].IsPointer);
  EXPECT_EQ(K.MaxBlock[1], 2U);
}

TEST(PTXParser, EvaluatesConstants) {
  const std::string Text =
      makePTX(".entry k() { @!%p op.a.b 0x10 + 010 * 2, -(1 << 3), 1 ? 5 : 6, "
              "0f3F800000, [x + 4 * 2]; }");
  const ptx::Instruction I = must(parseOnlyBody(Text)).Instructions.at(0);
  EXPECT_EQ(I.getName(), "op.a.b");
  EXPECT_TRUE(I.Guard.IsNegated);
  EXPECT_EQ(std::tuple(I.Operands[0].Bits, I.Operands[1].Bits,
                       I.Operands[2].Bits, I.Operands[3].Bits,
                       I.Operands[4].Parts[0].Bits),
            std::tuple(32U, uint64_t(-8), 5U, 0x3F800000U, 8U));
}

TEST(PTXParser, ErrorsHaveLineAndColumn) {
  EXPECT_FAILURE(parseOnlyBody(makePTX(".entry k(.param .u32) {}")),
                 CompileFailure, "line 4, column 21", "expected a name");
  EXPECT_FAILURE(parseOnlyBody(makePTX(".entry k() {\n add.u32 a b; }")),
                 CompileFailure, "line 5, column 12", "',' or ';'");
  EXPECT_FAILURE(parseOnlyBody(makePTX(".entry k() { mov.u32 a, 1 / 0; }")),
                 CompileFailure, "column 27", "'/'");
  EXPECT_FAILURE(parseOnlyBody(makePTX(".entry k() { /* ret; }")),
                 CompileFailure, "line 4");
}

TEST(PTXParser, LimitsAreRefused) {
  const std::string Open(100000, '{'), Close(100000, '}');
  EXPECT_FAILURE(parseOnlyBody(makePTX(".entry k() " + Open + Close)),
                 CompileFailure, "limit of 256");
  EXPECT_FAILURE(parseOnlyBody(makePTX(".entry k() { mov.u32 a, " +
                                       std::string(100000, '(') + "; }")),
                 CompileFailure, "limit of 256");
  EXPECT_FAILURE(
      parseOnlyBody(makePTX(".global .u64 a[4294967296][4294967296];")),
      CompileFailure, "limit");
}

} // namespace
} // namespace streamexecutor::conformance
