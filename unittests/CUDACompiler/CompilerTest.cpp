//===- CompilerTest.cpp - NVRTC, nvJitLink and their cache ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CUDACompiler/Fixture.h"
#include "CUDACompiler/ToolkitLibrary.h"
#include "Cache/CacheDirectory.h"
#include "Effects/ImageEffects.h"
#include "platforms/cuda/Fixture.h"

#include <filesystem>
#include <sys/resource.h>
#include <sys/wait.h>

namespace streamexecutor::conformance {
namespace {

using namespace cuda;

TEST_F(Compiler, FailureHasTheWholeLog) {
  EXPECT_FAILURE(compile(Scale, {}), InvalidArgument, "architecture");
  Options.FileName = "mine.cu";
  EXPECT_FAILURE(compile("__global__ void k() {\n first;\n second; }", Options),
                 CompileFailure, "mine.cu(2)", "second");
  Options.Flags = {"--no-such-flag"};
  EXPECT_FAILURE(compile(Scale, Options), InvalidArgument, "--no-such-flag");
  Options.Flags = {"-I"};
  EXPECT_FAILURE(compile(Scale, Options), InvalidArgument, "-I has no value");
}

TEST_F(Compiler, KeyHasAllThatMatters) {
  EXPECT_FALSE(isCached());
  EXPECT_TRUE(isCached("\xEF\xBB\xBF" + std::string(Scale)));
  Options.Architecture = "sm_80";
  EXPECT_FALSE(isCached());
  Options.Flags = {"-DFACTOR=54321"};
  EXPECT_FALSE(isCached(Scale, "54321"));
  Options.Flags = {};
  const std::string Includer = "#include \"factor.h\"\n" + std::string(Scale);
  for (const char *Factor : {"11111", "22222"}) {
    Options.Headers["factor.h"] = std::string("#define FACTOR ") + Factor;
    EXPECT_FALSE(isCached(Includer, Factor));
  }
}

TEST_F(Compiler, ACubinsVariablesMakeItsEffectsUnknown) {
  Options.Output = CodeFormat::Cubin;
  SE_DeviceProperties Hopper = {};
  Hopper.ComputeCapabilityMajor = 9;
  auto IsUnknown = [&](const std::string &Declaration) {
    const std::string Source =
        Declaration + "template <typename T> __global__ void scale(T *p) {" +
        (Declaration.empty() ? "*p" : "*to") + " *= FACTOR; }";
    return ImageEffects(SE_IMAGE_CUDA_BINARY,
                        must(compile(Source, Options)).Code, Hopper)
               .find("", {})
               .Reach == KernelEffects::Anything;
  };
  EXPECT_FALSE(IsUnknown(""));
  EXPECT_TRUE(IsUnknown("__device__ int *to;"));
  EXPECT_TRUE(IsUnknown("__constant__ int *to;"));
}

TEST_F(Compiler, HeadersOnDiskAreWatched) {
  Options.Flags = {"-I" + Directory.getPath("early"),
                   "--include-path=" + Directory.getPath()};
  Directory.write("outer.h", "#include <inner.h>");
  Directory.write("inner.h", "#define FACTOR 11111");
  const std::string Source = "#include <outer.h>\n" + std::string(Scale);
  EXPECT_FALSE(isCached(Source, "11111"));
  EXPECT_TRUE(isCached(Source, "11111"));
  Directory.write("inner.h", "#define FACTOR 22222");
  EXPECT_FALSE(isCached(Source, "22222"));
  std::filesystem::create_directory(Directory.getPath("early"));
  Directory.write("early/inner.h", "#define FACTOR 33333");
  EXPECT_FALSE(isCached(Source, "33333"));
}

TEST_F(Compiler, DamagedEntryIsReplaced) {
  EXPECT_FALSE(isCached());
  const std::string Name = "cache/" + listEntries().at(0).filename().string();
  std::string Flipped = Directory.read(Name);
  Flipped[Flipped.find("12345")] = '9';
  for (const std::string &Damaged :
       {Flipped, Flipped.substr(0, 100), std::string()}) {
    Directory.write(Name, Damaged);
    EXPECT_FALSE(isCached());
    EXPECT_TRUE(isCached());
  }
}

TEST_F(Compiler, DiskThatCannotBeWritten) {
  auto OnFullDisk = [&] {
    const rlimit Tiny = {64, 64};
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &Tiny);
    CacheDirectory(Options.Cache.Directory).store({}, std::string(99, 'x'), 99);
    const bool IsRight =
        !isCached() && !isCached() && listEntries().empty() && !HasFailure();
    std::filesystem::remove_all(Directory.getPath());
    _exit(!IsRight);
  };
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  EXPECT_EXIT(OnFullDisk(), testing::ExitedWithCode(0), "");
  Options.Cache.Directory = Directory.write("file", "") + "/cache";
  EXPECT_FALSE(isCached());
}

TEST_F(Compiler, WritersOfOneEntryDoNotCollide) {
  runOnThreads(4, [&](unsigned) { isCached(); });
  EXPECT_EQ(listEntries().size(), 1U);
  EXPECT_TRUE(isCached());
}

TEST_F(Compiler, ProcessesFillOneEntry) {
  for (int I = 0; I < 3; ++I)
    if (fork() == 0) {
      Expected<CompiledCode> Result = compile(Scale, Options);
      _exit(!Result || Result->Code.find("12345") == std::string::npos);
    }
  for (int I = 0; I < 3; ++I) {
    int Status = -1;
    wait(&Status);
    EXPECT_EQ(Status, 0);
  }
  EXPECT_EQ(listEntries().size(), 1U);
  EXPECT_TRUE(isCached());
}

TEST_F(Compiler, AnotherVersionHasAnotherKey) {
  auto Install = [&](const char *Contents) {
    return ToolkitLibrary(Directory.write("libnvrtc.so", Contents)).makeKey();
  };
  const FieldList Old = Install("13.0"), New = Install("13.0.1");
  EXPECT_NE(Old.getBytes(), New.getBytes());
}

TEST_F(Compiler, CacheIsBounded) {
  EXPECT_FALSE(isCached());
  Options.Cache.MaxBytes =
      std::filesystem::file_size(listEntries().at(0)) * 5 / 2;
  for (const char *Comment : {"//1", "//2", "//3"})
    EXPECT_FALSE(isCached(Scale + std::string(Comment)));
  EXPECT_EQ(listEntries().size(), 2U);
}

using CUDALink = CUDATest;

TEST_F(CUDALink, EveryFormatLinksAndRuns) {
  SKIP_ON_FAKE();
  CompileOptions Options;
  Options.Architecture = getArchitecture(*Dev);
  Options.Flags = {"-rdc=true"};
  Options.Cache.IsEnabled = false;
  auto Compile = [&](CodeFormat Format, const char *Source) {
    Options.Output = Format;
    return must(compile(Source, Options)).Code;
  };
  const std::string Main = Compile(CodeFormat::LTOIR,
                                   "__device__ int a(), b(); __global__ void "
                                   "k(unsigned *p) { *p = a() + b(); }"),
                    A = Compile(CodeFormat::PTX,
                                "__device__ int a() { return 40; }"),
                    B = Compile(CodeFormat::Cubin,
                                "__device__ int b() { return 2; }");
  const LinkOptions Linking = {Options.Architecture, {}, Options.Cache};
  EXPECT_FAILURE(
      link({{CodeFormat::LTOIR, Main}, {CodeFormat::PTX, A}}, Linking),
      CompileFailure, "_Z1bv");
  EXPECT_FAILURE(link({{CodeFormat::Cubin, B.substr(0, 200)}}, Linking),
                 InvalidArgument, "input 0", "truncated");

  const Module M = must(Dev->loadModule(must(link({{CodeFormat::LTOIR, Main},
                                                   {CodeFormat::PTX, A},
                                                   {CodeFormat::Cubin, B}},
                                                  Linking))
                                            .Code));
  EXPECT_FAILURE(M.getKernel<Step>("k"), InvalidArgument, "argument 1");
  const auto Out = upload(*Dev, Words{0});
  EXPECT_OK(S.thenLaunch(1, 1, must(M.getKernel<Locate>("k")), Out));
  EXPECT_EQ(download(*Dev, Out), Words{42});
}

} // namespace
} // namespace streamexecutor::conformance
