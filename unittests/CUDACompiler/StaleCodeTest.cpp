//===- StaleCodeTest.cpp - The cache follows every input ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CUDACompiler/Fixture.h"
#include "CUDACompiler/Listing.h"
#include "Cache/FileStamps.h"

namespace streamexecutor::conformance {
namespace {

using namespace cuda;

constexpr const char *Ones = "#define FACTOR 11111\n";
constexpr const char *Twos = "#define FACTOR 22222\n";

TEST_F(Compiler, CachedCodeIsThatOfAPlainCompilation) {
  put("f.h", Ones);
  Options.Flags = {"-I" + Directory.getPath()};
  Options.Output = CodeFormat::Cubin;
  const std::string Source =
      "#include <f.h>\n__global__ void k() { int unused; }" +
      std::string(Scale);
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  const CompiledCode Cold = must(compile(Source, Options)),
                     Warm = must(compile(Source, Options));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
  Options.Cache.IsEnabled = false;
  const CompiledCode Plain = must(compile(Source, Options));
  EXPECT_TRUE(Warm.IsFromCache);
  for (const CompiledCode &Each : {Cold, Warm})
    EXPECT_TRUE(Each.Code == Plain.Code && Each.Log == Plain.Log);
}

TEST_F(Compiler, EveryWayToNameAHeaderIsFollowed) {
  const std::string Header = put("sub/f.h"),
                    Search = "-I" + Directory.getPath();
  const std::pair<std::string, std::vector<std::string>> Ways[] = {
      {"#define H <sub/f.h>\n#include H", {Search}},
      {"#define S(x) #x\n#include S(sub/f.h)", {"-I", Directory.getPath()}},
      {"#include H", {"-DH=\"" + Header + '"'}},
      {"/*\n*/ %: /**/ include /*\n*/ <sub/f.h>", {Search}},
      {"#inc\\\nlude <sub/\\\nf.h>", {Search}},
      {"", {"--pre-include=" + Header}},
      {"", {Search, "-include", "sub/f.h"}}};
  for (const auto &[Lines, Flags] : Ways) {
    Options.Flags = Flags;
    put("sub/f.h", Ones);
    expectNew(Lines, "11111");
    put("sub/f.h", Twos);
    expectNew(Lines, "22222");
  }
}

TEST_F(Compiler, HeaderThatIsSkippedIsNotWatched) {
  const std::string Lines = "#if __CUDA_ARCH__ < 900\n#include \"" +
                            put("f.h", Ones) + "\"\n#endif\n";
  expectNew(Lines, "12345");
  put("f.h", Twos);
  EXPECT_TRUE(isCached(Lines + '\n' + Scale));
}

TEST_F(Compiler, NewHeaderShadowsOneThatWasIncludedBefore) {
  put("f.h", "#pragma once\n" + std::string(Ones));
  put("sub/g.h", "#include \"f.h\"");
  Options.Flags = {"-I" + Directory.getPath()};
  const std::string Lines = "#include <f.h>\n#include <sub/g.h>";
  expectNew(Lines, "11111");
  put("sub/f.h", "#undef FACTOR\n" + std::string(Twos));
  expectNew(Lines, "22222");
}

TEST_F(Compiler, NameWithoutASuffixIsShadowedByOneWithTheDefault) {
  put("late/factor", Ones);
  put("early/other");
  Options.Flags = {"-I" + Directory.getPath("early"),
                   "-I" + Directory.getPath("late")};
  expectNew("#include <factor>", "11111");
  put("early/factor.stdh", Twos);
  expectNew("#include <factor>", "22222");
}

TEST_F(Compiler, HasIncludeSeesAFileComeAndGo) {
  Options.Flags = {"-I" + Directory.getPath("include")};
  Options.FileName = put("home/k.cu");
  auto Choose = [](const std::string &Test) {
    return "#define HAS(x) __has_include(x)\n#define NAME <a/b.h>\n"
           "#define LEAF b\n#if defined(__has_include) && " +
           Test + '\n' + Twos + "#else\n" + Ones + "#endif";
  };
  for (const auto &[Test, File] :
       {std::pair{"__has_include(<a/b.h>)", "include/a/b.h"},
        {"HAS(<a/b.h>)", "include/a/b.h"},
        {"HAS(\"c.h\")", "home/c.h"}}) {
    expectNew(Choose(Test), "11111");
    const std::string Path = put(File);
    expectNew(Choose(Test), "22222");
    std::filesystem::remove(Path);
    expectNew(Choose(Test), "11111");
  }
  // The reports do not say what these ask for.
  for (const char *Test :
       {"HAS(NAME)", "HAS(<a/LEAF.h>)", "__has_include(NAME)"})
    expectNeverCached(Choose(Test), "11111");
  expectNeverCached(
      "#define IN(x) __has_include(<a/b.h>)\n" + Choose("IN(<z>)"), "11111");
}

TEST_F(Compiler, RelativePathsFollowTheWorkingDirectory) {
  put("a/include/f.h", Ones);
  put("b/include/f.h", Twos);
  Options.Flags = {"-Iinclude"};
  for (const auto &[Name, Factor] : {std::pair{"a", "11111"}, {"b", "22222"}}) {
    std::filesystem::current_path(Directory.getPath(Name));
    expectNew("#include <f.h>", Factor);
  }
}

TEST_F(Compiler, OnlyDebugInformationDependsOnTheWorkingDirectory) {
  expectNew("", "12345");
  std::filesystem::current_path(Directory.getPath());
  EXPECT_TRUE(isCached('\n' + std::string(Scale)));
  Options.Flags.emplace_back("-lineinfo");
  expectNew("", "12345");
  std::filesystem::current_path(FirstDirectory);
  expectNew("", "12345");
}

TEST_F(Compiler, HeaderWithTheSameSizeAndTimeIsToldApart) {
  const auto Time = std::filesystem::last_write_time(put("a/f.h", Ones));
  std::filesystem::last_write_time(put("b/f.h", Twos), Time);
  const std::string Link = Directory.getPath("link");
  Options.Flags = {"-I" + Link};
  for (const auto &[Name, Factor] : {std::pair{"a", "11111"}, {"b", "22222"}}) {
    std::filesystem::remove(Link);
    std::filesystem::create_symlink(Name, Link);
    expectNew("#include <f.h>", Factor);
  }
  std::filesystem::last_write_time(put("b/f.h", Ones), Time);
  expectNew("#include <f.h>", "11111");
}

TEST_F(Compiler, ChangeDuringACompilationIsNoticed) {
  namespace fs = std::filesystem;
  auto At = [&](const std::string &Name) { return Directory.getPath(Name); };
  auto Survives = [&](ChangeWatch::Use How,
                      const std::function<void()> &Change) {
    fs::remove_all(At("tree"));
    put("tree/a/f.h", Ones);
    put("tree/b/f.h", Twos);
    fs::create_symlink("a", At("tree/inner"));
    put("outer/keep");
    fs::remove(At("outer/link"));
    fs::create_symlink("../tree/inner", At("outer/link"));
    ChangeWatch Watch({At("outer"), fs::path(At("outer")).parent_path()});
    Watch.waitForTick();
    Change();
    FileStamps Stamps;
    return Watch.add(At("outer/link/f.h"), How, Stamps);
  };
  EXPECT_TRUE(Survives(ChangeWatch::Read, [&] { put("tree/a/other.h"); }));
  EXPECT_FALSE(Survives(ChangeWatch::Read, [&] { put("tree/a/f.h", Twos); }));
  for (const auto How : {ChangeWatch::Read, ChangeWatch::Tested})
    EXPECT_FALSE(Survives(How, [&] { fs::remove(At("tree/a/f.h")); }));
  EXPECT_FALSE(Survives(ChangeWatch::Read, [&] {
    fs::remove(At("tree/inner"));
    fs::create_symlink("b", At("tree/inner"));
  }));
  EXPECT_FALSE(Survives(ChangeWatch::Read, [&] {
    fs::remove_all(At("tree/a"));
    fs::rename(At("tree/b"), At("tree/a"));
  }));
}

TEST_F(Compiler, CodeThatReadsTheClockIsNeverCached) {
  expectNeverCached("__device__ char t[] = __TIME__;", "12345");
  expectNeverCached(
      "#define J(a, b) a##b\n__device__ char d[] = J(__DA, TE__);", "12345");
  expectNew("// __TIME__\n#define UNUSED __DATE__", "12345");
}

TEST_F(Compiler, EnvironmentIsAnInput) {
  expectNew("", "12345");
  for (const auto &[Name, Value] :
       {std::pair{"NVRTC_APPEND_FLAGS", "-DOTHER"}, {"NVVM_IR_VER_CHK", "0"}}) {
    const TemporaryVariable Variable(Name, Value);
    expectNeverCached("", "12345");
  }
  EXPECT_TRUE(isCached('\n' + std::string(Scale)));
}

TEST_F(Compiler, FlagThatNamesAFileForbidsCaching) {
  Options.Flags.emplace_back("-rdc=true");
  const std::string Code = must(compile(Scale, Options)).Code;
  std::filesystem::current_path(Directory.getPath());
  put("options", "-O1");
  for (const char *Flag : {"-Xptxas=-O1", "-Xptxas=--options-file=options",
                           "-kernels-used=options"}) {
    const LinkOptions Linking = {"sm_90", {Flag}, Options.Cache};
    must(link({{CodeFormat::PTX, Code}}, Linking));
    EXPECT_EQ(must(link({{CodeFormat::PTX, Code}}, Linking)).IsFromCache,
              !llvm::StringRef(Flag).contains("options"));
  }
  Options.Flags.emplace_back("-Xcudafe=--sys_include=elsewhere");
  expectNeverCached("", "12345");
}

TEST_F(Compiler, ReportThatIsCutShortIsUnknown) {
  const llvm::StringRef Listing = "L 1 \"k.cu\"\nN#include <f.h>\n"
                                  "L 1 \"d/f.h\" 1\nL 2 \"k.cu\" 2\n"
                                  "L 1 \"__nv_name_map\" 1\nL 3 \"k.cu\" 2\n",
                        Mentions = "0x1\tk\tD\tk.cu\t2\t1\n";
  EXPECT_EQ(readReports(Listing, Mentions).value_or(HeaderUse()).Entered,
            std::set<std::string>{"d/f.h"});
  for (size_t Size = 0; Size + 1 < Listing.size(); ++Size)
    EXPECT_FALSE(readReports(Listing.take_front(Size), Mentions)) << Size;
  EXPECT_FALSE(readReports(Listing, Mentions.drop_back()));
}

} // namespace
} // namespace streamexecutor::conformance
