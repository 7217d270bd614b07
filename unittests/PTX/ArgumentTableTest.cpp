//===- ArgumentTableTest.cpp - Arguments in device memory -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "PTX/ArgumentTable.h"
#include "PTX/Overlap.h"
#include "platforms/ptx-cpu/Fixture.h"

#include <array>

namespace streamexecutor::conformance {
namespace {

ptx::TabledModule withArgumentTables(const std::string &Code) {
  const std::string Text = makePTX(Code, "sm_90", "8.3");
  const std::string Waiting = ptx::insertWaits(must(ptx::parseModule(Text)), 8)
                                  .value_or(ptx::OverlappedModule())
                                  .Text;
  ptx::TabledModule Result =
      ptx::readArgumentsFromTable(must(ptx::parseModule(Waiting)));
  EXPECT_EQ(llvm::count(Result.Text, '\n'), llvm::count(Text, '\n'));
  EXPECT_OK(ptx::parseModule(Result.Text).takeError());
  return Result;
}

bool canReadTable(const std::string &Parameters, const std::string &Code = "") {
  return withArgumentTables(".entry k(" + Parameters + ") { .reg .b64 %r<2>;" +
                            Code + "}")
      .Kernels.count("k");
}

TEST(PTXArgumentTable, ParametersKeepTheirAlignment) {
  const ptx::TabledKernel K =
      withArgumentTables(".entry k(.param .u8 a,\n.param .u64 .ptr .align 1 b,"
                         ".param .u16 c, .param .align 16 .b8 d[20]\n) {}")
          .Kernels.lookup("k");
  EXPECT_EQ(K.Offsets, (std::vector<uint32_t>{0, 8, 16, 32}));
  EXPECT_EQ(K.Bytes, 52U);
}

TEST(PTXArgumentTable, LoadsComeBeforeTheWaitAndUsesAfterTheTrigger) {
  const std::string Text =
      withArgumentTables(".entry k(.param .u32 a) { .reg .b64 %r;\n"
                         "ld.param.s32\n%r, [a]; ld.param.u32 %r, [a]; }")
          .Text;
  EXPECT_EQ(llvm::StringRef(Text).count("ld.global"), 1U);
  EXPECT_LT(Text.find("ld.global"), Text.find("griddepcontrol.wait"));
  EXPECT_GT(Text.find("cvt."), Text.find("launch_dependents"));
}

TEST(PTXArgumentTable, OnlySmallPlainSignaturesAreSuitable) {
  EXPECT_TRUE(canReadTable(".param .b8 a[256]"));
  for (const char *Parameters :
       {"", ".param .b8 a[257]", ".param .u8 a, .param .u64 b[32]",
        ".param .align 32 .b8 a[32]", ".param .texref a"})
    EXPECT_FALSE(canReadTable(Parameters)) << Parameters;
}

TEST(PTXArgumentTable, OnlyShortKernelsThatLoadTheirParametersAreSuitable) {
  for (const char *Code :
       {"mov.u64 %r0, a;", "cvta.param.u64 %r0, a;", "ld.u64 %r0, [a];",
        "ld.param.u64 %r0, [a+8];", "ld.param.u32 %r0, [a+-4];",
        "ld.param.u32 %r0, [a+2];", "call f, (a);", ".reg .b32 __se_table;"})
    EXPECT_FALSE(canReadTable(".param .u64 a", Code)) << Code;
  std::string Long;
  for (int I = 0; I < 1000; ++I)
    Long += "mov.u64 %r0, 0;";
  EXPECT_FALSE(canReadTable(".param .u64 a", Long));
}

TEST(PTXArgumentTable, OtherVariablesOfTheSameNameAreLeftAlone) {
  const ptx::TabledModule M = withArgumentTables(R"(
    .func (.param .b32 r) f(.param .b32 a1) { ld.param.b32 %x, [a1]; }
    .entry k(.param .u32 a1) {
      .reg .b32 %y, %z;
      { .param .b32 a1; call (a1), f, (%y); ld.param.b32 %y, [a1]; }
      { .reg .b32 a<2>; mov.b32 a1, 0; }
      { ld.param.b32 %z, [a1]; .reg .b32 a1; }
    })");
  const llvm::StringRef Text = M.Text;
  EXPECT_TRUE(M.Kernels.count("k"));
  EXPECT_TRUE(Text.contains("ld.param.b32 %x, [a1]"));
  EXPECT_TRUE(Text.contains("ld.param.b32 %y, [a1]"));
  EXPECT_FALSE(Text.contains("ld.param.b32 %z, [a1]"));
}

TEST(PTXArgumentTable, DropsUnsuitableKernelsThatNothingNames) {
  const ptx::TabledModule M = withArgumentTables(R"(
    .visible .entry unused() {
    }
    .weak .entry listed() {}
    .global .u64 list = listed;
    .entry child(.param .u32 a) {}
    .entry add(.param .u32 child2) { mov.u64 %r, child; add.u64 %r, %r, 1; })");
  std::vector<std::string> Names;
  for (const ptx::Function &F : must(ptx::parseModule(M.Text)).Functions)
    Names.push_back(F.Name.str());
  EXPECT_EQ(Names, (std::vector<std::string>{"listed", "child", "add"}));
  EXPECT_EQ(M.Kernels.size(), 1U);
  EXPECT_TRUE(M.Kernels.count("add"));
}

TEST_F(PTXOnCPU, ArgumentsFromATableGiveTheSameBits) {
  std::string Code = R"(.entry k(.param .align 16 .b8 s[16], .param .u64 out) {
    .reg .pred %p; .reg .b16 %a, %b, %c, %e; .reg .b32 %r<2>; .reg .b64 %d, %o;
    .reg .f32 %f;
    ld.param::entry.u64 %o, [out]; setp.eq.u64 %p, %o, 0;)";
  constexpr const char *Loads[] = {
      "ld.param.s8 %d, [s+3];",
      "ld.param.u8 %d, [s+3];",
      "ld.param.b16 %d, [s+6];",
      "ld.param.s32 %d, [s+4];",
      "ld.param.f64 %d, [s+8];",
      "ld.param.f32 %f, [s+12]; mov.b32 %r0, %f; cvt.u64.u32 %d, %r0;",
      "ld.param.v4.s8 {%a, %b, %c, %e}, [s+4]; mov.b64 %d, {%a, %b, %c, %e};",
      "@!%p ld.param.v2.s16 {%r0, %r1}, [s+8]; mov.b64 %d, {%r0, %r1};",
      "@%p ld.param.v2.u32 {%r0, %r1}, [s]; mov.b64 %d, {%r0, %r1};"};
  for (const char *Load : Loads)
    Code += std::string(Load) + "st.u64 [%o], %d; add.u64 %o, %o, 8;\n";
  Code += "}";

  const Device Dev = open();
  const std::vector<uint64_t> Zeros(std::size(Loads));
  const auto Before = upload(Dev, Zeros), After = upload(Dev, Zeros);
  const std::array<uint64_t, 2> Bytes = {0xF1E2D3C4B5A69788,
                                         0x8899AABBCCDDEEFF};
  const auto Table = upload(
      Dev,
      std::vector<uint64_t>{Bytes[0], Bytes[1],
                            reinterpret_cast<uintptr_t>(After.getAddress())});
  auto Load = [&](const std::string &Text) {
    return must(must(Dev.loadModule(Text)).getKernel("k"));
  };
  ASSERT_OK(
      must(Dev.createStream())
          .thenLaunch(1, 1, Load(makePTX(Code, "sm_90", "8.3")), Bytes, Before)
          .thenLaunch(1, 1, Load(withArgumentTables(Code).Text), Table)
          .blockHostUntilDone());
  EXPECT_EQ(download(Dev, Before)[0], 0xFFFFFFFFFFFFFFB5);
  EXPECT_EQ(download(Dev, After), download(Dev, Before));
}

} // namespace
} // namespace streamexecutor::conformance
