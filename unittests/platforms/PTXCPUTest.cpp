//===- PTXCPUTest.cpp - What ptx-cpu refuses and reports ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Kernels.h"
#include "Conformance/Testing.h"

namespace streamexecutor::conformance {
namespace {

/// Whether the plugin is there, without starting it.
bool hasPlugin() {
  return llvm::any_of(PlatformManager::getPluginDirectories(),
                      [](const std::string &Directory) {
                        return llvm::sys::fs::exists(
                            Directory + "/streamexecutor-ptx-cpu.so");
                      });
}

class PTXOnCPU : public testing::Test {
protected:
  void SetUp() override {
    if (!hasPlugin())
      GTEST_SKIP() << "the ptx-cpu plugin was not built";
    GTEST_FLAG_SET(death_test_style, "threadsafe");
  }

  static Device open() {
    return must(
        must(PlatformManager::getPlatformByName("ptx-cpu"))->getDevice(0));
  }

  /// \p Body starts on line 6, and has `%p`, which points at 64 words, and
  /// `%t`.
  static Expected<DynamicKernel> load(const std::string &Body,
                                      const std::string &Declarations = "") {
    Expected<Module> M = open().loadModule(
        makePTX(Declarations +
                    " .entry k(.param .u64 p) { .reg .pred %q; .reg .u32 %t, "
                    "%v; .reg .u64 %p;\n"
                    "ld.param.u64 %p, [p]; mov.u32 %t, %tid.x;\n" +
                    Body + "}",
                "sm_90a", "8.3"));
    return M ? M->getKernel("k") : M.takeError();
  }

  static Error run(const std::string &Body,
                   const std::string &Declarations = "") {
    const Device Dev = open();
    return must(Dev.createStream())
        .thenLaunch(64, 1, must(load(Body, Declarations)),
                    upload(Dev, std::vector<int>(64)))
        .blockHostUntilDone();
  }

  /// A fault loses the device, so each has a process of its own.
  static void expectFault(const char *IsChecked, const std::string &Body,
                          const std::vector<std::string> &Phrases,
                          const std::string &Declarations = "") {
    auto Run = [&] {
      setenv("SE_PTX_CPU_CHECKED", IsChecked, 1);
      const testing::AssertionResult Result =
          checkFailure(run(Body, Declarations), ErrorKind::DeviceLost, Phrases);
      llvm::errs() << Result.message();
      std::exit(!Result);
    };
    EXPECT_EXIT(Run(), testing::ExitedWithCode(0), "");
  }
};

TEST_F(PTXOnCPU, RefusesWithTheInstructionAndItsLine) {
  EXPECT_FAILURE(load("wgmma.fence.sync.aligned;"), Unsupported, "line 6",
                 "wgmma.fence.sync.aligned");
  EXPECT_FAILURE(load("tex.1d.v4.s32.s32 {%t,%t,%t,%t}, [%p, {%v}];"),
                 Unsupported, "line 6", "tex.1d");
  EXPECT_FAILURE(load("barrier.cluster.arrive;"), Unsupported, "clusters");
  EXPECT_FAILURE(load("cp.async.bulk.commit_group;"), Unsupported,
                 "cp.async.bulk");
  EXPECT_FAILURE(load("add.novel.u32 %t, %t, 1;"), Unsupported, "'.novel'");
  EXPECT_OK(load("", ".entry other() { wgmma.fence.sync.aligned; }"));
}

TEST_F(PTXOnCPU, NamesMistakes) {
  EXPECT_FAILURE(load("add.u32 %t, %u, 1;"), CompileFailure, "line 6",
                 "'%u' is not declared");
  EXPECT_FAILURE(load("add.u32 %t, %t;"), CompileFailure, "3 operands");
  EXPECT_FAILURE(load("add.u64 %t, %p, 1;"), CompileFailure, "64 bits");
  EXPECT_FAILURE(load("@%t bra nowhere;"), CompileFailure, "line 6");
  EXPECT_FAILURE(load(".local .b8 big[600000]; mov.u64 %p, big;"),
                 CompileFailure, "limit of 524288");
}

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
  expectFault("1", ".local .u32 few[4]; st.local.u32 [few+16], 0;",
              {"thread (0, 0, 0)", "out of bounds"});
  expectFault("1", "setp.lt.u32 %q, %t, 9; @%q ret; ld.global.u32 %v, [0];",
              {"thread (9, 0, 0)", "address 0x0"});
}

} // namespace
} // namespace streamexecutor::conformance
