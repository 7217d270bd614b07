//===- ReloadTest.cpp - Each load has the variables that it should --------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Fixture.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

namespace streamexecutor::conformance {
namespace {

SE_CONFORMANCE_SUITE(Reload, RunningTest);
SE_CONFORMANCE_SUITE(ReloadCode, RunningTest);

/// The kernel `tally(out)` adds to each of its counters, and gives their sum.
std::string makeTally(llvm::StringRef InBody = "") {
  return makePTX(R"(
.global .u32 zeroed;
.global .u8 small = 1;
.global .align 8 .u32 _ZN2ns5countE[3] = {10, 20};
.global .u64 pointer = generic(_ZN2ns5countE) + 4;
.const .u32 stride = 100;
.entry tally(.param .u64 out) {
  .reg .u32 %sum, %stride, %old;
  .reg .u64 %at;
  ld.const.u32 %stride, [stride];
  atom.global.add.u32 %sum, [zeroed], %stride;
  ld.global.u64 %at, [pointer];
  atom.add.u32 %old, [%at], %stride;
  add.u32 %sum, %sum, %old;
  add.u64 %at, %at, 4;
  st.global.u64 [pointer], %at;
  ld.global.u8 %old, [small];
  add.u32 %sum, %sum, %old;
  st.global.u8 [small], 7;
  add.u32 %sum, %sum, %stride;
)" + InBody.str() +
                 R"(
  ld.param.u64 %at, [out];
  st.u32 [%at], %sum;
  ret;
})");
}

uint32_t tally(const Device &Dev, Stream &S, const Module &M) {
  const auto Out = upload(Dev, Words{0});
  must(
      S.thenLaunch(1, 1, must(M.getKernel("tally")), Out).blockHostUntilDone());
  return download(Dev, Out)[0];
}

TEST_P(ReloadCode, KernelsFindTheFirstValuesEachTime) {
  SKIP_UNLESS(takes(SE_IMAGE_PTX));
  const std::string Text = makeTally();
  std::vector<std::string> Images = {
      Text, must(must(Dev->loadModule(Text)).exportImage())};
  for (const std::string &Image : Images)
    for (int Round = 0; Round < 3; ++Round) {
      const Module M = must(Dev->loadModule(Image));
      EXPECT_EQ(tally(*Dev, S, M), 121U);
      EXPECT_EQ(tally(*Dev, S, must(Dev->loadModule(Image))), 207U);
    }
}

TEST_P(ReloadCode, VariablesInsideAKernelStartAfreshToo) {
  SKIP_UNLESS(takes(SE_IMAGE_PTX));
  const std::string Text =
      makeTally(".global .u32 own = 1000; atom.global.add.u32 %old, [own], 1; "
                "add.u32 %sum, %sum, %old;");
  for (int Round = 0; Round < 3; ++Round)
    EXPECT_EQ(tally(*Dev, S, must(Dev->loadModule(Text))), 1121U);
}

TEST_P(Reload, WhatTheHostWroteIsForgotten) {
  SKIP_UNLESS(takes(SE_IMAGE_PTX));
  const std::string Text = makeTally();
  std::map<std::string, Words> First;
  for (int Round = 0; Round < 3; ++Round) {
    const Module M = must(Dev->loadModule(Text));
    for (const char *Name : {"zeroed", "ns::count", "stride"}) {
      const auto Variable = must(M.getVariable<uint32_t>(Name));
      EXPECT_EQ(First.emplace(Name, download(Variable)).first->second,
                download(Variable))
          << Name;
      ASSERT_OK(S.thenFill(Variable, 0xABCD + Round));
    }
    ASSERT_OK(S.blockHostUntilDone());
  }
}

TEST_P(ReloadCode, VariablesOfEverySizeAreRestoredWhole) {
  SKIP_UNLESS(takes(SE_IMAGE_PTX));
  std::string Text;
  std::map<std::string, std::vector<uint8_t>> First;
  for (const size_t Size : {1, 6, 7, 8, 15, 500, 5000, 300, 60, 14, 3}) {
    const std::string Name = "v" + std::to_string(Size);
    First[Name] = makeSequence<uint8_t>(Size, Size);
    Text +=
        llvm::formatv(".global .u8 {0}[] = {{{1}};\n", Name,
                      llvm::make_range(First[Name].begin(), First[Name].end()));
  }
  for (int Round = 0; Round < 3; ++Round) {
    const Module M = must(Dev->loadModule(makePTX(Text)));
    for (const auto &[Name, Values] : First) {
      const auto Variable = must(M.getVariable<uint8_t>(Name));
      EXPECT_EQ(download(Variable), Values) << Name;
      ASSERT_OK(S.thenFill(Variable, 0xEE).blockHostUntilDone());
    }
  }
}

TEST_P(Reload, APrivateLoadSharesWithNoOther) {
  SKIP_UNLESS(takes(SE_IMAGE_PTX));
  const std::string Text = makeTally();
  const LoadOptions Private = LoadOptions().setPrivate();
  for (int Round = 0; Round < 2; ++Round) {
    std::vector<Global<uint32_t>> Copies;
    for (const LoadOptions &Options :
         {Private, LoadOptions(), Private, LoadOptions()})
      Copies.push_back(must(must(Dev->loadModule(Text, Options))
                                .getVariable<uint32_t>("zeroed")));
    for (uint32_t I = 0; I < 3; ++I) {
      EXPECT_EQ(download(Copies[I]), Words{0});
      ASSERT_OK(S.thenFill(Copies[I], I + 1));
    }
    for (uint32_t I = 0; I < 4; ++I)
      EXPECT_EQ(download(Copies[I]), Words{I == 3 ? 2 : I + 1});
    ASSERT_OK(S.blockHostUntilDone());
  }
}

TEST_P(Reload, VariablesAreFoundByTheirNamesInTheSource) {
  SKIP_UNLESS(takes(SE_IMAGE_PTX));
  const std::string Text = makeTally();
  for (const std::string &Image :
       {Text, must(must(Dev->loadModule(Text)).exportImage())}) {
    const Module M = must(Dev->loadModule(Image));
    for (const char *Name :
         {"_ZN2ns5countE", "ns::count", "count", "&::ns::count"})
      EXPECT_EQ(must(M.getVariable<uint32_t>(Name)).getElementCount(), 3U);
    EXPECT_FAILURE(M.getVariable<uint32_t>("other::count"), InvalidArgument,
                   "no variable named 'other::count'", "ns::count", "stride");
  }
}

} // namespace
} // namespace streamexecutor::conformance
