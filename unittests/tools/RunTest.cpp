//===- RunTest.cpp - se-run and se-info -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Kernels.h"
#include "tools/Process.h"
#include "llvm/Support/JSON.h"

namespace streamexecutor::conformance {
namespace {

class RunTool : public ToolTest {
protected:
  /// False if no platform can run the file.
  bool checkSaxpy(const std::string &File) {
    const float Y[] = {4, 5, 6, 7};
    const std::string Data = Directory.write(
        "y:1.bin", {reinterpret_cast<const char *>(Y), sizeof(Y)});
    const int Status =
        run("se-run", {File, "saxpy", "--grid", "2", "--block=2,1",
                       "--output-dir", Directory.getPath("a/b"), "f32:+42",
                       "buf:f32:0, 1,2,3e0", "file:f32:" + Data});
    if (llvm::StringRef(Errors).contains("no platform here"))
      return false;
    EXPECT_EQ(Status, 0) << Errors;
    for (const char *Phrase :
         {"platform: ", "arg1 f32[4]: 4 47 90 133\n", "time per launch"})
      EXPECT_TRUE(llvm::StringRef(Output).contains(Phrase)) << Output;
    EXPECT_EQ(Directory.read("a/b/arg2.bin"), Directory.read("y:1.bin"));
    return true;
  }

  void expectRefusal(const std::vector<std::string> &Arguments,
                     llvm::StringRef Phrase) {
    std::vector<std::string> All = {"--platform=dry-run",
                                    Directory.write("k.ptx", KernelsPTX),
                                    "step", "--grid=1"};
    All.insert(All.end(), Arguments.begin(), Arguments.end());
    expectFailure("se-run", All, Phrase);
  }
};

TEST_F(RunTool, RunsPTX) {
  if (!checkSaxpy(Directory.write("k.ptx", "\xEF\xBB\xBF// \xC3\xA9\r\n" +
                                               std::string(KernelsPTX))))
    GTEST_SKIP() << Errors;
  ASSERT_EQ(run("se-run",
                {Directory.getPath("k.ptx"), "step", "--grid=1", "--block=64",
                 "--repeat=2", "zeros:u32:64", "u32:63", "i32:0x10"}),
            0)
      << Errors;
  EXPECT_TRUE(
      llvm::StringRef(Output).contains(" 64 ... 64 64 64 64 64 64 64 0\n"))
      << Output;
}

TEST_F(RunTool, TakesTheOptionsOfALoad) {
  const TemporaryDirectory Other;
  Other.write("far.h", "#define FAR 20");
  Directory.write("near.h", "#define NEAR 1\n#warning careful");
  const int Status =
      run("se-run",
          {Directory.write("k.cl", "#include \"near.h\"\n#include <far.h>\n"
                                   "kernel void k(global int *o) { *o = NEAR + "
                                   "FAR + N + __OPENCL_C_VERSION__; }"),
           "k", "--grid=1", "--block=1", "-I", Other.getPath(), "-DN=3000",
           "-cl-std=CL1.1", "--log", "-O0", "--max-registers=32", "--line-info",
           "--private", "zeros:i32:1"});
  if (llvm::StringRef(Errors).contains("no platform here"))
    GTEST_SKIP() << Errors;
  EXPECT_EQ(Status, 0) << Errors;
  for (const char *Phrase : {"careful", "i32[1]: 3131\n"})
    EXPECT_TRUE(llvm::StringRef(Output).contains(Phrase)) << Output;
}

TEST_F(RunTool, WarnsOfABufferOfAnotherType) {
  const std::string File = Directory.write(
      "k.ptx", makePTX(".entry _Z1kPf(.param .u64 p) { ret; }"));
  for (const auto &[Buffer, Warning] :
       {std::pair("zeros:f32:1", ""),
        std::pair("zeros:f64:1", "se-run: warning: argument 1 holds f64, but "
                                 "the code has float32\n")}) {
    EXPECT_EQ(run("se-run", {File, "k", "--platform=dry-run", "--grid=1",
                             "--block=1", "shared:4", Buffer}),
              0);
    EXPECT_EQ(Errors, Warning);
  }
}

TEST_F(RunTool, RunsOpenCL) {
  if (!checkSaxpy(Directory.write("k.cl", KernelsOpenCL)))
    GTEST_SKIP() << Errors;
}

TEST_F(RunTool, NamesWhatIsWrong) {
  expectRefusal({"--block=1,2,3,4"}, "--block: '1,2,3,4'");
  expectRefusal({"--block=4294967297"}, "32 bits");
  expectRefusal({"--block=1", "--repeat=0"}, "--repeat");
  expectRefusal({"--block=1", "u8:256"},
                "argument 0: '256' is not a number that u8");
  expectRefusal({"--block=1", "u8:1", "buf:f32:1,,2"}, "argument 1: ''");
  expectRefusal({"--block=1", "f16:1"}, "'f16' is not a type");
  expectRefusal({"--block=1", "zeros:f64:9223372036854775807"}, "not a count");
  expectRefusal({"--block=1", "file:f32:" + Directory.write("odd", "12345")},
                "5 bytes");
  expectRefusal({"--block=1", "zeros:u32:1", "u32:1", "f32:1"},
                "argument 2 is float");
  expectRefusal({"--block=2048", "zeros:u32:1", "u32:1", "u32:1"}, "1024");
}

TEST_F(RunTool, WritesTheTraceThatTheEnvironmentAsksFor) {
  setenv("SE_TRACE", Directory.getPath("trace.json").c_str(), 1);
  EXPECT_EQ(
      run("se-run", {"--platform=dry-run", Directory.write("k.ptx", KernelsPTX),
                     "nothing", "--grid=1", "--block=1"}),
      0);
  unsetenv("SE_TRACE");
  EXPECT_OK(llvm::json::parse(Directory.read("trace.json")));
  EXPECT_TRUE(
      llvm::StringRef(Directory.read("trace.json")).contains("\"nothing\""));
}

TEST_F(RunTool, DryRunFollowsTheEnvironment) {
  const std::string Link = Directory.getPath("link");
  ASSERT_FALSE(llvm::sys::fs::create_link(Directory.write("report", ""), Link));
  setenv("SE_DRY_RUN_REPORT", Link.c_str(), 1);
  setenv("SE_DRY_RUN_DEVICE",
         Directory.write("device.json", R"({"Name": "Small"})").c_str(), 1);
  EXPECT_EQ(
      run("se-run", {"--platform=dry-run", Directory.write("k.ptx", KernelsPTX),
                     "nothing", "--grid=1", "--block=1"}),
      0);
  unsetenv("SE_DRY_RUN_REPORT");
  unsetenv("SE_DRY_RUN_DEVICE");
  EXPECT_TRUE(llvm::StringRef(Output).contains("(Small)")) << Output;
  EXPECT_TRUE(
      llvm::StringRef(Directory.read("report")).contains("launch nothing"));
}

TEST_F(RunTool, InfoListsPlatforms) {
  EXPECT_EQ(run("se-info", {}), 0);
  EXPECT_TRUE(llvm::StringRef(Output).contains("host\n  device 0: host\n"))
      << Output;
}

} // namespace
} // namespace streamexecutor::conformance
