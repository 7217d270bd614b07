//===- LinkTest.cpp - Symbols that are defined twice, or never ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CUDACompiler/Definitions.h"
#include "CUDACompiler/Fixture.h"
#include "CUDACompiler/ToolkitSearch.h"
#include "llvm/Support/Endian.h"

namespace streamexecutor::conformance {
namespace {

using namespace cuda;

/// A fatbin with one cubin for sm_90, which is not compressed.
std::string wrapInFatbin(std::string Cubin) {
  using namespace llvm::support::endian;
  Cubin.resize(llvm::alignTo(Cubin.size(), 8));
  std::string Headers(16 + 64, '\0');
  write64le(&Headers[0], 0x0010'0001'BA55ED50);
  write64le(&Headers[8], 64 + Cubin.size());
  write64le(&Headers[16], 0x00000040'0101'0002);
  write64le(&Headers[24], Cubin.size());
  write32le(&Headers[44], 90);
  write64le(&Headers[56], 0x11);
  return Headers + Cubin;
}

/// One source as PTX, a cubin, a fatbin and LTO-IR.
class EveryForm {
public:
  explicit EveryForm(const std::string &Source) {
    CompileOptions Options;
    Options.Architecture = "sm_90";
    Options.Flags = {"-rdc=true"};
    Options.Cache.IsEnabled = false;
    for (const CodeFormat Format :
         {CodeFormat::PTX, CodeFormat::LTOIR, CodeFormat::Cubin}) {
      Options.Output = Format;
      Forms.emplace_back(Format, must(compile(Source, Options)).Code);
    }
    Forms.emplace_back(CodeFormat::Cubin, wrapInFatbin(Forms.back().second));
  }

  std::vector<LinkInput> list() const {
    std::vector<LinkInput> Inputs;
    Inputs.reserve(Forms.size());
    for (const auto &[Format, Code] : Forms)
      Inputs.push_back({Format, Code});
    return Inputs;
  }

private:
  std::vector<std::pair<CodeFormat, std::string>> Forms;
};

TEST_F(Compiler, SymbolDefinedTwiceIsRefusedInSilence) {
  const LinkOptions Linking = {"sm_90", {}, Options.Cache};
  const EveryForm Main("__device__ int v = 1; __device__ int f() { return v; }"
                       "__global__ void k(int *p) { *p = f(); }");
  for (const auto &[Source, Symbol] :
       {std::pair{"__device__ int f() { return 2; }", "_Z1fv"},
        {"__device__ int v = 2;", "v"},
        {"__global__ void k(int *) {}", "_Z1kPi"}}) {
    const EveryForm Other(Source);
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    for (const LinkInput &A : Main.list())
      for (const LinkInput &B : Other.list()) {
        const bool AreLTO =
            A.Format == B.Format && A.Format == CodeFormat::LTOIR;
        EXPECT_FAILURE(link({A, B}, Linking), CompileFailure,
                       AreLTO ? "'" + std::string(Symbol) + "'"
                              : Symbol + std::string(" "),
                       AreLTO ? "multiply defined" : "defined twice");
      }
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
    EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
  }
  EXPECT_FALSE(std::filesystem::exists(Options.Cache.Directory));
}

TEST_F(Compiler, WeakAndLocalSymbolsMayRepeat) {
  const LinkOptions Linking = {"sm_90", {}, Options.Cache};
  const std::string Shared =
      "inline __noinline__ __device__ int w(int x) { return x * x; }"
      "static __noinline__ __device__ int s(int x) { return x / 7; }"
      "template <int> __device__ int t; __device__ int f(int);";
  const EveryForm Main(Shared +
                       "__global__ void k(int *p) { *p = w(s(f(t<0>))); }"),
      Other(Shared + "__device__ int f(int x) { return w(s(x + t<0>)); }");
  for (const LinkInput &A : Main.list())
    for (const LinkInput &B : Other.list()) {
      EXPECT_FALSE(must(link({A, B}, Linking)).IsFromCache);
      EXPECT_TRUE(must(link({A, B}, Linking)).IsFromCache);
    }
}

TEST_F(Compiler, UndefinedSymbolIsRefused) {
  // CUDA 12's nvJitLink may print the name, and leave it out of its log.
  const bool IsNamed = getToolkitFileName("") != "lib.so.12";
  for (const char *Source :
       {"__device__ int lost(); __global__ void k(int *p) { *p = lost(); }",
        "extern __device__ int lost; __global__ void k(int *p) { *p = lost; "
        "}"}) {
    const EveryForm Main(Source);
    for (const LinkInput &Input : Main.list())
      EXPECT_FAILURE(
          link({Input}, {"sm_90", {}, Options.Cache}), CompileFailure,
          IsNamed || Input.Format == CodeFormat::LTOIR ? "lost" : "nvJitLink");
  }
  EXPECT_FALSE(std::filesystem::exists(Options.Cache.Directory));
}

TEST_F(Compiler, OnlyStrongDefinitionsOfPTXAreListed) {
  EXPECT_EQ(listPTXDefinitions(R"(
    .version 8.0
    .target sm_90
    .visible .func (.param .b32 r) declared(.param .b32 x);
    .visible .func other();
    .visible .func (.param .b32 r) f() { ret; } // .visible .func no() {}
    .visible .entry k() .maxntid 32 .pragma "nounroll"; { ret; }
    .alias other, f;
    .weak .func w() { ret; }
    .common .global .u32 c;
    .extern .global .u32 e;
    .visible .global .u32 a[2] = {1, 2}, b;)"),
            (std::vector<std::string>{"f", "k", "other", "a", "b"}));
  EXPECT_FALSE(listPTXDefinitions(".visible .func f() {"));
}

} // namespace
} // namespace streamexecutor::conformance
