//===- FaultTest.cpp - Kernels that lose the device -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Fixture.h"

namespace streamexecutor::conformance {
namespace {

TEST_F(PTXOnCPU, TrapsAndAssertionsAreErrors) {
  expectFault(
      "0", "setp.eq.u32 %q, %t, 41; @%q trap;",
      {"kernel 'k'", "block (0, 0, 0)", "thread (41, 0, 0)", "line 6", "trap"});
  expectFault(
      "0", "mov.u64 %p, text; call __assertfail, (%p, %p, 7, %p, 1);",
      {"x:7", "assertion `x` failed"},
      ".global .b8 text[2] = {120}; .extern .func __assertfail(.param .b64 a, "
      ".param .b64 b, .param .b32 c, .param .b64 d, .param .b64 e);");
  expectFault("0", "call forever;", {"stack overflowed"},
              ".func forever() { call forever; }");
  expectFault("0", "setp.lt.u32 %q, %t, 32; @%q bar.sync 1; @!%q bar.sync 2;",
              {"never complete", "thread (", "line 6"});
}

TEST_F(PTXOnCPU, FailedAssertionsPrintWhatAGPUDoes) {
  auto Run = [] {
    std::exit(llvm::errorToBool(
        run("and.b32 %v, %t, 61; setp.eq.u32 %q, %v, 41; mov.u64 %p, text; "
            "@%q call __assertfail, (%p, %p, 7, %p, 1);",
            ".global .b8 text[2] = {120}; .extern .func __assertfail(.param "
            ".b64 a, .param .b64 b, .param .b32 c, .param .b64 d, .param .b64 "
            "e);")));
  };
  auto Line = [](const std::string &Thread) {
    return R"(x:7: x: block: \[0,0,0\], thread: \[)" + Thread +
           ",0,0\\] Assertion `x` failed\\.\n";
  };
  EXPECT_EXIT(Run(), testing::ExitedWithCode(1), Line("41") + Line("43"));
}

TEST_F(PTXOnCPU, CheckedModeFindsAWarpBarrierThatNeverCompletes) {
  expectFault("1", part("bar.warp.sync -1;", "") + "bar.sync 0;",
              {"never complete", "thread (1, 0, 0)", "bar.warp.sync"});
}

TEST_F(PTXOnCPU, CheckedModeFindsBadAccesses) {
  expectFault(
      "1", "mad.wide.u32 %p, %t, 4, %p;\nst.global.u32 [%p+8], 1;",
      {"thread (62, 0, 0)", "line 7", "st.global.u32", "out of bounds"});
  expectFault("1", "mad.wide.u32 %p, %t, 2, %p; ld.u32 %v, [%p];",
              {"thread (1, 0, 0)", "misaligned"});
  expectFault("1",
              ".shared .b8 tile[50]; mov.u32 %v, tile; add.u32 %v, %v, %t; "
              "st.shared.u8 [%v], 0;",
              {"thread (50, 0, 0)", "shared address 0x32"});
  expectFault("1", "ld.const.u32 %v, [first+8];", {"out of bounds"},
              ".const .u32 first[2], second[2];");
  expectFault("1", ".local .u32 few[4]; st.local.u32 [few+16], 0;",
              {"thread (0, 0, 0)", "out of bounds"});
  expectFault("1", "setp.lt.u32 %q, %t, 9; @%q ret; ld.global.u32 %v, [0];",
              {"thread (9, 0, 0)", "address 0x0"});
}

TEST_F(PTXOnCPU, TooLittleMemoryForABlockIsAnError) {
  expectInFreshProcess([] {
    const Device Dev = open();
    const DynamicKernel K = must(
        load(".local .b8 big[500000]; st.local.u8 big[%t], 1; ld.local.u8 %v, "
             "[big]; st.u32 [%p], %v;"));
    const auto Out = upload(Dev, std::vector<int>(1));
    Stream S = must(Dev.createStream());
    ASSERT_OK(S.thenLaunch(1, 1, K, Out).blockHostUntilDone());
    limitAddressSpace(200 << 20);
    EXPECT_FAILURE(S.thenLaunch(1024, 1, K, Out).blockHostUntilDone(),
                   DeviceLost, "too little memory");
  });
}

} // namespace
} // namespace streamexecutor::conformance
