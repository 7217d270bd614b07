//===- FaultMapTest.cpp - A fault costs only its users --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Kernels.h"
#include "PTX/ArgumentTable.h"
#include "PTX/Overlap.h"
#include "Support/Structs.h"
#include "platforms/ptx-cpu/Fixture.h"
#include "streamexecutor/platforms/dry-run/DryRun.h"

namespace streamexecutor::conformance {
namespace {

/// Runs on both platforms that read PTX themselves.
class BrokenPTX : public testing::TestWithParam<const char *> {
protected:
  void SetUp() override {
    if (llvm::StringRef(GetParam()) == "ptx-cpu" && !hasPTXPlugin())
      GTEST_SKIP() << "the ptx-cpu plugin was not built";
  }

  static Device open() {
    return must(
        must(PlatformManager::getPlatformByName(GetParam()))->getDevice(0));
  }
  static Expected<Module> load(const std::string &Declarations) {
    return open().loadModule(makePTX(Declarations));
  }
};

INSTANTIATE_TEST_SUITE_P(Readers, BrokenPTX,
                         testing::Values("dry-run", "ptx-cpu"));

TEST_P(BrokenPTX, OnlyTheUsersOfABodyFail) {
  const Module M = must(load(R"(.func mov() { add.u32 a b; }
    .func other(); .alias other, mov;
    .func middle() { call middle; call mov; }
    .global .u64 table[] = {middle}; .global .u64 outer = table;
    .entry own() { .pragma "open;
    }
    .entry direct() { call mov; }
    .entry aliased() { call other; }
    .entry nested() { call middle; }
    .entry initialized() { .reg .u64 p; ld.global.u64 p, [outer]; }
    .entry inner() { .global .u64 p = middle; }
    .entry hidden() { .reg .u32 table; mov.u32 table, 1; bra middle; middle: }
  )"));
  for (const char *Name :
       {"direct", "aliased", "nested", "initialized", "inner"})
    EXPECT_FAILURE(M.getKernel(Name), CompileFailure, "line 4, column 25")
        << Name;
  EXPECT_FAILURE(M.getKernel("own"), CompileFailure, "line 8", "never closed");
  EXPECT_FAILURE(M.getVariable<char>("outer"), CompileFailure, "line 4");
  EXPECT_OK(must(open().createStream())
                .thenLaunch(1, 1, must(M.getKernel<Nothing>("hidden")))
                .blockHostUntilDone());
}

TEST_P(BrokenPTX, LoadingFailsIfNoKernelIsLeft) {
  const std::string Broken = ".func f() { ? }\n";
  EXPECT_FAILURE(load(Broken), CompileFailure, "line 4");
  EXPECT_FAILURE(load(Broken + ".entry e(); .entry k() { call f; }"),
                 CompileFailure, "line 4");
  EXPECT_OK(load(Broken + ".entry k() { ret; }"));
}

TEST_P(BrokenPTX, ARefusedKernelStillHasItsSignature) {
  const Device Dev = open();
  PlatformDevice &Backend = Dev.getPlatformDevice();
  const std::string Text =
      makePTX(".entry k(.param .u16 a, .param .f64 b) { ? } .entry j() {}");
  auto Image = detail::makeStruct<SE_Image>();
  Image.Format = SE_IMAGE_PTX;
  Image.Data = Text.data();
  Image.Bytes = Text.size();
  auto Loaded = detail::makeStruct<SE_ModuleInfo>();
  ASSERT_OK(Backend.loadModule(Image, Loaded));
  auto Info = detail::makeStruct<SE_KernelInfo>();
  EXPECT_FAILURE(Backend.getKernel(Loaded.Handle, "k", Info), CompileFailure,
                 "'?'");
  ASSERT_EQ(Info.ParameterCount, 2U);
  EXPECT_EQ(Info.Parameters[1].Bytes, 8U);
  Backend.destroy(SE_OBJECT_MODULE, Loaded.Handle);
}

TEST_P(BrokenPTX, SoundKernelsHaveTheirSizes) {
  const Module M = must(load(R"(.func broken() { ? }
    .shared .u32 used<3>, unused[9]; .global .u32 list[] = {1, 2, 3}, g<2>;
    .func f() { st .shared.u32 [used2], 1; }
    .func h(); .alias h, f;
    .entry k() { .reg .u32 unused; mov.u32 unused, 1; call h; })"));
  EXPECT_EQ(must(M.getKernel("k")).getStaticSharedBytes(), 12U);
  EXPECT_EQ(must(M.getVariable<int>("list")).getElementCount(), 3U);
  EXPECT_EQ(must(M.getVariable<int>("g1")).getElementCount(), 1U);
  EXPECT_FAILURE(M.getVariable<int>("g2"), InvalidArgument, "g<2>");
}

TEST(UnparsedBody, IsNeitherTrustedNorRewritten) {
  const std::string Text = makePTX(
      ".entry k(.param .u32 a) { ? griddepcontrol.wait; }", "sm_90", "8.0");
  const ptx::Module M = must(ptx::parseModule(Text));
  const ptx::KernelWaits Waits = ptx::findWaits(M).lookup("k");
  EXPECT_TRUE(Waits.MayWait);
  EXPECT_FALSE(Waits.AlwaysWaits);
  EXPECT_FALSE(ptx::insertWaits(M, 0));
  EXPECT_EQ(ptx::readArgumentsFromTable(M).Text, Text);
}

} // namespace
} // namespace streamexecutor::conformance
