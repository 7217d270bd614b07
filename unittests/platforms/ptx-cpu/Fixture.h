//===- Fixture.h - Running a few lines of PTX -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_PLATFORMS_PTX_CPU_FIXTURE_H
#define STREAMEXECUTOR_UNITTESTS_PLATFORMS_PTX_CPU_FIXTURE_H

#include "CPU/Processes.h"
#include "Conformance/Kernels.h"
#include "Conformance/Testing.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

namespace streamexecutor::conformance {

/// Whether the plugin is there, without starting it.
inline bool hasPTXPlugin() {
  return llvm::any_of(PlatformManager::getPluginDirectories(),
                      [](const std::string &Directory) {
                        return llvm::sys::fs::exists(
                            Directory + "/streamexecutor-ptx-cpu.so");
                      });
}

class PTXOnCPU : public testing::Test {
protected:
  void SetUp() override {
    if (!hasPTXPlugin())
      GTEST_SKIP() << "the ptx-cpu plugin was not built";
    useFreshProcesses();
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

} // namespace streamexecutor::conformance

#endif // STREAMEXECUTOR_UNITTESTS_PLATFORMS_PTX_CPU_FIXTURE_H
