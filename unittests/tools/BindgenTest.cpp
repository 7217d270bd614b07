//===- BindgenTest.cpp - Generated headers --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Testing.h"
#include "OpenCLC/Clang.h"
#include "first/odd.h"
#include "other.h"
#include "second/odd.h"
#include "tools/Process.h"

namespace streamexecutor::conformance {
namespace {

template <typename A, typename B> constexpr bool Same = std::is_same_v<A, B>;

// Two of the headers share a namespace and some kernels' names.
static_assert(Same<odd_kernels::class_kernel, Kernel<uint32_t, float>>);
static_assert(Same<odd_kernels::a_b_2_kernel, DynamicKernel>);
static_assert(Same<odd_kernels::scale_float_kernel,
                   Kernel<GlobalDeviceMemory<float>,
                          GlobalDeviceMemory<const int>, int>>);
static_assert(Same<other::a_b_kernel, Kernel<SharedDeviceMemory<char>>>);
static_assert(Same<other::EOF_kernel, Kernel<GlobalDeviceMemory<const double>,
                                             size_t, SharedDeviceMemory<int>>>);
static_assert(
    Same<odd_kernels::vendor_kernel,
         Kernel<GlobalDeviceMemory<__half>, GlobalDeviceMemory<const float4>,
                __half2, CUtensorMap_st, GlobalDeviceMemory<int>>>);
using AnyBuffer = GlobalDeviceMemory<void>;
static_assert(Same<odd_kernels::own_kernel,
                   Kernel<AnyBuffer, GlobalDeviceMemory<const void>, AnyBuffer,
                          AnyValue<8>, AnyValue<4>, AnyBuffer>>);

TEST(Bindgen, EmbeddedCodeIsIntactAndLoads) {
  const Device Dev =
      must(must(PlatformManager::getPlatformByName("dry-run"))->getDevice(0));
  EXPECT_TRUE(
      llvm::StringRef(other::Code).contains("\"?\?/ \xC3\xA9 \\\n.version"));
  EXPECT_EQ(
      must(Dev.createKernel<other::a_b_kernel>(other::a_b_spec())).getName(),
      "a$b");
  EXPECT_OK(Dev.createKernel<other::own_kernel>(other::own_spec()));
  EXPECT_OK(Dev.createKernel<other::EOF_kernel>(other::EOF_spec()));
  EXPECT_OK(
      Dev.createKernel<other::scale_float_kernel>(other::scale_float_spec()));
}

class BindgenTool : public ToolTest {
protected:
  /// Expects the header of \p Source to hold each of \p Phrases.
  void expectHeader(const std::string &Source, std::vector<std::string> Flags,
                    llvm::ArrayRef<const char *> Phrases) {
    Flags.insert(Flags.end(), {Source, "-o", Directory.getPath("1 k.h")});
    ASSERT_EQ(run("se-bindgen", Flags), 0) << Errors;
    const std::string Header = Directory.read("1 k.h");
    for (const char *Phrase : Phrases)
      EXPECT_TRUE(llvm::StringRef(Header).contains(Phrase)) << Phrase << Header;
  }

  const std::string AnyHeader = "-o=" + Directory.getPath("k.h");
};

class BindgenWithClang : public BindgenTool {
  void SetUp() override {
    if (Error E = openclc::readWithClang("", nullptr).takeError())
      GTEST_SKIP() << consumeAndGetMessage(std::move(E));
  }
};

TEST_F(BindgenWithClang, ReadsOpenCLAsPeopleSaveIt) {
  const std::string Source =
      Directory.write("k.cl", "\xEF\xBB\xBF// \xC3\xA9\r\nkernel void k(global "
                              "const float4 *v,\r\n local short *t) {}");
  expectHeader(Source, {},
               {"namespace k1_k_kernels",
                "GlobalDeviceMemory<const ::std::array<float, 4>>",
                "SharedDeviceMemory<::std::int16_t>"});
}

TEST_F(BindgenWithClang, TypesComeThroughHeadersAndDefinitions) {
  Directory.write("types.h",
                  "typedef REAL real; typedef struct { real a, b; } Pair;");
  const std::string Source =
      Directory.write("k.cl", "#include \"types.h\"\nkernel void k(Pair p, "
                              "global Pair *q, global real *r,"
                              "global const half *h, global void *v) {}");
  expectHeader(Source, {"-DREAL=double", "--depfile", Directory.getPath("k.d")},
               {"AnyValue<16>", "Memory<void>", "Memory<double>",
                "Memory<const ::std::uint16_t>", "#define REAL double"});
  EXPECT_EQ(Errors, "");
  for (const char *File : {"1\\ k.h: ", "k.cl", "types.h"})
    EXPECT_TRUE(llvm::StringRef(Directory.read("k.d")).contains(File)) << File;
  expectHeader(Source, {"-DREAL=float", "--type=Pair"},
               {"    Pair,", "Memory<Pair>", "Memory<float>"});
  expectFailure("se-bindgen",
                {Source, AnyHeader, "-DREAL=float",
                 "--kernel=k(Pair, Pair *, double *, half *, void *)"},
                "parameter 2 points to float32 in the code, not to double");
}

TEST_F(BindgenWithClang, SourceForOneVendorNeedsDeclarations) {
  const std::string Source =
      Directory.write("k.cl", "kernel void k(int a) { vendor_only b; }");
  expectFailure("se-bindgen", {Source, AnyHeader}, "vendor_only");
  expectHeader(Source, {"--kernel=k(int)"}, {"k_kernel"});
  EXPECT_TRUE(llvm::StringRef(Errors).contains("not checked")) << Errors;
}

TEST_F(BindgenTool, MangledNamesStateTheirElements) {
  const std::string Source = Directory.write(
      "k.ptx", ".version 6.4 .target sm_50 .entry _Z1kIjEvPT_Pf(.param .u64 p, "
               ".param .u64 q) {}");
  expectHeader(Source,
               {"--kernel=k<unsigned>(volatile char *, const float4 *)"},
               {"Memory<char>", "Memory<const float4>"});
  expectFailure("se-bindgen",
                {Source, AnyHeader, "--kernel=k(int *, double *)"},
                "parameter 1 points to float32");
}

TEST_F(BindgenTool, ATemplatesNameForATypeIsReadFromThePTX) {
  // k(typename Tr<T>::type), for a float and for what may be a pointer.
  const std::string Source = Directory.write(
      "k.ptx",
      ".version 6.4 .target sm_50 .entry _Z1kIfEvN2TrIT_E4typeE(.param .f32 v) "
      "{}\n"
      ".entry _Z1kIPfEviN2TrIT_E4typeE(.param .u32 n, .param .u64 v) {}");
  expectHeader(Source, {}, {"Kernel<\n    float>", "DynamicKernel"});
  EXPECT_TRUE(
      llvm::StringRef(Errors).contains("parameter 1 is Tr<float*>::type"))
      << Errors;
}

TEST_F(BindgenTool, LowersTheVersionOnlyIfPtxasAgrees) {
  if (!llvm::sys::findProgramByName("ptxas"))
    GTEST_SKIP() << "it needs ptxas";
  const std::string Source = Directory.write(
      "k.ptx", "// .version 1.0\n.version 8.5\n.target sm_90\n.entry k() { "
               ".reg .pred p; elect.sync _|p, -1; }");
  expectHeader(Source, {"--ptx-version=8.0"}, {".version 1.0", ".version 8.0"});
  expectHeader(Source, {"--ptx-version=8.7"}, {".version 8.5"});
  expectFailure("se-bindgen", {Source, AnyHeader, "--ptx-version=7.8"},
                "elect");
  expectFailure("se-bindgen", {Source, AnyHeader, "--ptx-version=8"},
                "not a version");
}

TEST_F(BindgenTool, NeverGuessesSilently) {
  const std::string Source = Directory.write(
      "k.ptx", ".version 6.4 .target sm_50 .entry k(.param .u64 p) {}");
  const std::string Header = "-o=" + Directory.getPath("k.h");
  EXPECT_EQ(run("se-bindgen", {Source, Header}), 0);
  EXPECT_TRUE(llvm::StringRef(Errors).contains("parameter 0 is .u64"))
      << Errors;
  expectFailure("se-bindgen", {Source, Header, "--kernel=k(float)"},
                "parameter 0 is .u64");
  expectFailure("se-bindgen", {Source, Header, "--kernel=k(int *, int)"},
                "2 parameters");
  expectFailure("se-bindgen", {Source, Header, "--kernel=j(int *)"},
                "no kernel named 'j'");
  expectFailure("se-bindgen",
                {Source, Header, "--kernel=k(int>; int evil; A<int *)"},
                "not of the form");
  expectFailure("se-bindgen", {Source, Header, "--namespace=a{"}, "namespace");
  expectFailure("se-bindgen", {Source, Header, "--include=a\"\nb"}, "#include");
  expectFailure("se-bindgen",
                {Directory.write("bad.ptx", ".version 6.4\n.entry"), Header},
                "line 2");
}

} // namespace
} // namespace streamexecutor::conformance
