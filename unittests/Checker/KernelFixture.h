//===- KernelFixture.h - Kernels under the checker --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_CHECKER_KERNELFIXTURE_H
#define STREAMEXECUTOR_UNITTESTS_CHECKER_KERNELFIXTURE_H

#include "Checker/Fixture.h"

namespace streamexecutor::conformance {

#define EXPECT_HAS(Text, Phrase)                                               \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, Phrase, Text)

class InKernels : public testing::Test {
protected:
  void SetUp() override {
    if (llvm::errorToBool(
            PlatformManager::getPlatformByName("ptx-cpu").takeError()))
      GTEST_SKIP() << "the ptx-cpu plugin was not built";
  }

  static Device open() { return openDevice("ptx-cpu"); }

  /// \p Body starts on line 6. It has the buffers `%a` and `%b`, its thread's
  /// number in the block, `%t`, and in the grid, `%g`, and 1 KiB of `tile`.
  static DynamicKernel load(const std::string &Body,
                            const std::string &After = "") {
    return must(
        must(open().loadModule(
                 ".version 8.3\n.target sm_90a\n.address_size 64\n"
                 ".entry k(.param .u64 a, .param .u64 b) { .reg .pred %q; "
                 ".reg .b32 %t, %g, %r<8>; .reg .b64 %a, %b, %d<4>; "
                 ".shared .align 16 .b8 tile[1024];\n"
                 "ld.param.u64 %a, [a]; ld.param.u64 %b, [b]; "
                 "mov.u32 %t, %tid.x; mov.u32 %g, %ctaid.x; mov.u32 %r0, "
                 "%ntid.x; "
                 "mad.lo.u32 %g, %g, %r0, %t;\n" +
                 Body + "}\n" + After))
            .getKernel("k"));
  }

  /// The text of the findings of \p S, which is empty if there are none.
  static std::string takeFindings(Stream &S) {
    Error E = S.blockHostUntilDone();
    llvm::consumeError(S.takeError());
    if (!E)
      return "";
    const ErrorDetails Details = consumeAndGetDetails(std::move(E));
    EXPECT_EQ(Details.Kind, ErrorKind::Hazard) << Details.getMessage();
    return Details.Cause;
  }

  /// Runs \p Body on two buffers of 1,024 zeros.
  static std::string find(const std::string &Body, unsigned Threads = 64,
                          unsigned Blocks = 1, const std::string &After = "") {
    const Device Dev = open();
    const std::vector<int> Zeros(1024);
    Stream S = must(Dev.createStream());
    return takeFindings(S.thenLaunch(Threads, Blocks, load(Body, After),
                                     upload(Dev, Zeros), upload(Dev, Zeros)));
  }

  struct Outcome {
    std::string Findings;
    /// What `%a` holds in the end.
    std::vector<int> First;
  };

  /// Runs \p Body on zeros in `%a` and nothing in `%b`. It expects the same of
  /// a twin that has an atomic in reserve, and so is not run on all cores.
  static Outcome runBothWays(const std::string &Body, unsigned Threads,
                             unsigned Blocks, size_t FirstWords,
                             size_t SecondWords) {
    const Device Dev = open();
    Stream S = must(Dev.createStream());
    Outcome Both[2];
    for (const bool IsInOrder : {false, true}) {
      std::vector<int> &Words = Both[IsInOrder].First;
      Words.resize(FirstWords);
      const Ints First = upload(Dev, Words);
      const DynamicKernel K =
          load(Body + (IsInOrder ? "setp.eq.u32 %q, %t, 1024; @%q "
                                   "red.global.add.u32 [%a], 1;"
                                 : ""));
      Both[IsInOrder].Findings = takeFindings(
          S.thenLaunch(Threads, Blocks, K, First,
                       must(Dev.allocateDeviceMemory<int>(SecondWords))));
      Both[IsInOrder].Findings += takeFindings(S.thenCopyD2H(First, Words));
    }
    EXPECT_EQ(Both[0].Findings, Both[1].Findings);
    EXPECT_EQ(Both[0].First, Both[1].First);
    return Both[0];
  }
};

} // namespace streamexecutor::conformance

#endif // STREAMEXECUTOR_UNITTESTS_CHECKER_KERNELFIXTURE_H
