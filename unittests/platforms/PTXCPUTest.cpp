//===- PTXCPUTest.cpp - What ptx-cpu refuses and reports ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Kernels.h"
#include "Conformance/Testing.h"

#include <sys/mman.h>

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

  /// \p Body must leave in `%v` what \p Wanted gives for the thread.
  static void expectResults(const std::string &Body,
                            const std::function<unsigned(unsigned)> &Wanted,
                            const std::string &Declarations = "") {
    const Device Dev = open();
    std::vector<unsigned> Values = makeSequence<unsigned>(64);
    const auto Out = upload(Dev, Values);
    ASSERT_OK(
        must(Dev.createStream())
            .thenLaunch(
                64, 1,
                must(load(Body + "mad.wide.u32 %p, %t, 4, %p; st.u32 [%p], %v;",
                          Declarations)),
                Out)
            .blockHostUntilDone());
    llvm::transform(Values, Values.begin(), Wanted);
    EXPECT_EQ(download(Dev, Out), Values);
  }

  /// The odd threads run \p Odd, and the others \p Even.
  static std::string part(const std::string &Odd, const std::string &Even) {
    return "{ and.b32 %v, %t, 1; setp.eq.u32 %q, %v, 0; @%q bra even;" + Odd +
           "bra join; even:" + Even + "join: }";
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
  EXPECT_FAILURE(load("%call 9, 0;"), CompileFailure,
                 "expected an instruction");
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

TEST_F(PTXOnCPU, WarpOperationsMeetAcrossBranches) {
  const std::string Swap = "shfl.sync.bfly.b32 %v, %v, 1, 31, -1;";
  expectResults(
      part("add.u32 %v, %t, 100;" + Swap + "add.u32 %v, %v, 1000;" + Swap,
           "mov.u32 %v, %t;" + Swap + Swap),
      [](unsigned T) { return T + (T % 2 ? 100 : 1000); });
  expectResults(part("vote.sync.ballot.b32 %v, !%q, -1;",
                     "setp.eq.u32 %q, %t, 2; vote.sync.ballot.b32 %v, %q, -1;"),
                [](unsigned T) { return T < 32 ? 0xAAAAAAAE : 0xAAAAAAAA; });
  expectResults(
      part("redux.sync.add.u32 %v, 3, -1;", "redux.sync.add.u32 %v, 4, -1;"),
      [](unsigned) { return 16 * 7; });
}

TEST_F(PTXOnCPU, WarpOperationsMeetAcrossRoundsOfALoop) {
  expectResults(R"(
    .reg .u32 %round, %mine, %group;
    mov.u32 %round, 0; and.b32 %mine, %t, 3; and.b32 %group, %t, 24; shl.b32 %group, 255, %group;
    again: setp.eq.u32 %q, %round, %mine; @%q match.any.sync.b32 %v, 5, %group;
    add.u32 %round, %round, 1; setp.lt.u32 %q, %round, 4; @%q bra again;)",
                [](unsigned T) { return 255U << (T & 24); });
}

TEST_F(PTXOnCPU, AWarpGathersAfterTwoBarriersOrALongPoll) {
  const std::string Swap = "shfl.sync.bfly.b32 %v, %v, 1, 31, -1;";
  expectResults(part("add.u32 %v, %t, 7; barrier.sync 0;",
                     "mul.lo.u32 %v, %t, 3; barrier.sync 0;") +
                    Swap,
                [](unsigned T) { return T % 2 ? (T - 1) * 3 : T + 8; });
  expectResults(
      part(
          R"(.reg .u32 %one; again: ld.volatile.u32 %one, [one]; add.u32 %v, %v, %one;
                        setp.lt.u32 %q, %v, 500; @%q bra again;)",
          "") +
          Swap,
      [](unsigned T) { return T % 2 ? 0 : 500; }, ".global .u32 one = 1;");
}

TEST_F(PTXOnCPU, AWarpLeavesALoopOfAtomicsTogether) {
  expectResults(R"(
    .shared .u32 count; .reg .u32 %left;
    and.b32 %left, %t, 3; add.u32 %left, %left, 62;
    again: atom.shared.add.u32 %v, [count], 1;
    sub.u32 %left, %left, 1; setp.ne.u32 %q, %left, 0; @%q bra again;
    activemask.b32 %v;)",
                [](unsigned) { return UINT32_MAX; });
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
    .func (.reg .u32 %r) refused(.reg .u32 %n) { wgmma.fence.sync.aligned; }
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

TEST_F(PTXOnCPU, SmallSpacesTakeAddressesOf32Bits) {
  expectResults(R"(
    .local .u32 few[2]; .reg .u32 %a, %c; .reg .u64 %wide;
    mov.u32 %a, p; ld.param.u64 %p, [%a];
    mov.u32 %a, second; ld.const.u32 %c, [%a+4];
    mov.u32 %a, few; st.local.u32 [%a+4], %t;
    cvt.u64.u32 %wide, %a; cvta.local.u64 %wide, %wide; ld.u32 %v, [%wide+4]; add.u32 %v, %v, %c;)",
                [](unsigned T) { return T + 7; },
                ".const .u32 first[2], second[2] = {1, 7};");
}

TEST_F(PTXOnCPU, OldModulesShareRegistersAndLocalMemory) {
  const Device Dev = open();
  const auto Out = upload(Dev, std::vector<unsigned>(1));
  const Module M = must(Dev.loadModule(R"(.version 2.0
    .target sm_20
    .reg .u32 %r<2>; .local .f32 half;
    .func fill { add.u32 %r1, %ntid.w, 40; st.local.f32 [half], .05e+1; }
    .entry k(.param .u64 p) {
      .reg .u64 %p; .reg .f32 %f;
      call fill; ld.local.f32 %f, [half]; rcp.rn.f32 %f, %f; cvt.rni.u32.f32 %r0, %f;
      add.u32 %r0, %r0, %r1; ld.param.u64 %p, [p]; st.global.u32 [%p], %r0;
    })"));
  ASSERT_OK(must(Dev.createStream())
                .thenLaunch(1, 1, must(M.getKernel("k")), Out)
                .blockHostUntilDone());
  EXPECT_EQ(download(Dev, Out)[0], 42U);
}

TEST_F(PTXOnCPU, BarriersInMemoryCountArrivalsAndTransactions) {
  expectResults(R"(
    .shared .b64 gate; .shared .u32 words[64]; .reg .b64 %state; .reg .u32 %other;
    setp.eq.u32 %q, %t, 0; @%q mbarrier.init.shared.b64 [gate], 64; bar.sync 0;
    st.shared.u32 words[%t], %t; mbarrier.arrive.shared.b64 %state, [gate];
    first: mbarrier.test_wait.shared.b64 %q, [gate], %state; @!%q bra first;
    sub.u32 %other, 63, %t; ld.shared.u32 %v, words[%other];
    mbarrier.arrive.expect_tx.shared.b64 _, [gate], 2; bar.sync 0;
    mbarrier.test_wait.parity.shared.b64 %q, [gate], 1; @%q mov.u32 %v, 0; bar.sync 0;
    mbarrier.complete_tx.shared.b64 [gate], 2;
    second: mbarrier.try_wait.parity.shared.b64 %q, [gate], 1; @!%q bra second;)",
                [](unsigned T) { return 63 - T; });
}

TEST_F(PTXOnCPU, DifferencesOfBytes) {
  expectResults("vabsdiff4.u32.u32.u32.add %v, 0xFF000102, 0x01050003, %t;",
                [](unsigned T) { return T + 261; });
  expectResults("vabsdiff4.s32.s32.s32.sat %v, 0xFF800102, 0x017F0003, 0;",
                [](unsigned) { return 0x027F0101; });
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

// The CUDA driver leaves such an address space behind. Code reaches its
// constants by 32-bit offsets.
TEST_F(PTXOnCPU, CodeAndItsConstantsStayTogether) {
  auto Map = [](size_t Bytes) {
    return static_cast<char *>(mmap(nullptr, Bytes, PROT_NONE,
                                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                                    -1, 0));
  };
  auto Run = [&] {
    ASSERT_OK(run(""));
    const size_t Page = sysconf(_SC_PAGESIZE), Step = size_t(4) << 30,
                 Holes = 16;
    char *const Reserved = Map(Step * Holes);
    if (Reserved == MAP_FAILED)
      std::exit(2);
    for (size_t Bytes = Step; Bytes >= Page; Bytes /= 2)
      for (int I = 0; I < 256 && Map(Bytes) > Reserved;)
        ++I;
    for (size_t I = 1; I < Holes; ++I)
      munmap(Reserved + I * Step, Page);
    expectResults("mul.lo.u32 %v, %t, %t; xor.b32 %v, %v, 77;",
                  [](unsigned T) { return T * T ^ 77; });
    std::exit(HasFailure());
  };
  EXPECT_EXIT(Run(), testing::ExitedWithCode(0), "");
}

} // namespace
} // namespace streamexecutor::conformance
