//===- RefusalTest.cpp - PTX that is wrong or unsupported -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Fixture.h"

namespace streamexecutor::conformance {
namespace {

TEST_F(PTXOnCPU, RefusesWithTheInstructionAndItsLine) {
  EXPECT_FAILURE(load("tcgen05.fence::before_thread_sync;"), Unsupported,
                 "line 6", "tcgen05.fence");
  EXPECT_FAILURE(load("tex.1d.v4.s32.s32 {%t,%t,%t,%t}, [%p, {%v}];"),
                 Unsupported, "line 6", "tex.1d");
  EXPECT_FAILURE(load("add.novel.u32 %t, %t, 1;"), Unsupported, "'.novel'");
  EXPECT_OK(load("", ".entry other() { tcgen05.fence::before_thread_sync; }"));
}

TEST_F(PTXOnCPU, NamesMistakesInVideoInstructions) {
  EXPECT_FAILURE(load("vadd.u32.u32.u32 %t, %t.b4, %t;"), CompileFailure,
                 "line 6", "operand 1 cannot have that selector");
  EXPECT_FAILURE(load("vadd2.u32.u32.u32 %t, %t, %t.h0, %t;"), CompileFailure,
                 "operand 2 cannot have that selector");
  EXPECT_FAILURE(load("vadd.u32.u32.u32 %t, -%t, %t;"), CompileFailure,
                 "cannot be negated");
  EXPECT_FAILURE(load("vmad.s32.s32.s32 %t, -%t, %t, -%t;"), CompileFailure,
                 "only the product or the last operand");
  EXPECT_FAILURE(load("vshl.u32.u32.u32 %t, %t, %t;"), CompileFailure,
                 ".clamp or .wrap");
  EXPECT_FAILURE(load("add.u32 %t, %t.b0, 1;"), Unsupported, "no part '.b0'");
}

TEST_F(PTXOnCPU, NamesMistakes) {
  EXPECT_FAILURE(load("add.u32 %t, %u, 1;"), CompileFailure, "line 6",
                 "'%u' is not declared");
  EXPECT_FAILURE(load("add.u32 %t, %t;"), CompileFailure, "3 operands");
  EXPECT_FAILURE(load("add.u64 %t, %p, 1;"), CompileFailure, "64 bits");
  EXPECT_FAILURE(load("%call 9, 0;"), CompileFailure,
                 "expected an instruction");
  EXPECT_FAILURE(load("@%t bra nowhere;"), CompileFailure, "line 6");
  EXPECT_FAILURE(load(".local .b8 big[600000]; mov.u64 %p, big;"),
                 CompileFailure, "limit of 524288");
}

} // namespace
} // namespace streamexecutor::conformance
