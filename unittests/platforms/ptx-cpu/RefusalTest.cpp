//===- RefusalTest.cpp - PTX that is wrong or unsupported -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Fixture.h"

namespace streamexecutor::conformance {
namespace {

TEST_F(PTXOnCPU, RefusesWithTheInstructionAndItsLine) {
  EXPECT_FAILURE(load("wgmma.fence.sync.aligned;"), Unsupported, "line 6",
                 "wgmma.fence.sync.aligned");
  EXPECT_FAILURE(load("tex.1d.v4.s32.s32 {%t,%t,%t,%t}, [%p, {%v}];"),
                 Unsupported, "line 6", "tex.1d");
  EXPECT_FAILURE(load("barrier.cluster.arrive;"), Unsupported, "clusters");
  EXPECT_FAILURE(load("add.novel.u32 %t, %t, 1;"), Unsupported, "'.novel'");
  EXPECT_OK(load("", ".entry other() { wgmma.fence.sync.aligned; }"));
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
