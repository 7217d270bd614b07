//===- CodeTest.cpp - Modules, launches, and the end of the process -------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "MLIR/Fixture.h"

#include <cstring>

namespace streamexecutor::mgpu {
namespace {

TEST_F(MLIR, AModuleThatIsLoadedForEachLaunchIsCompiledOnce) {
  uint32_t *Data = upload({1});
  const std::string Text = Kernels + "// Only this test loads it.";
  if (getFake())
    getFake()->takeCalls();
  for (const uint32_t Value : {4, 5, 6}) {
    void *Own = mgpuModuleLoad(Text.c_str(), Text.size() + 1);
    stepAndWait(Own, Data, 1, Value);
    mgpuModuleUnload(Own);
  }
  EXPECT_EQ(getFake() ? getFake()->takeCalls()["cuModuleLoadDataEx"] : 1, 1U);
  // The last of them is unloaded before its launch has run.
  void *Own = mgpuModuleLoad(Text.data(), Text.size());
  launchStep(Own, nullptr, Data, 1, 7);
  mgpuModuleUnload(Own);
  EXPECT_EQ(download(Data, 1), afterSteps({1}, {4, 5, 6, 7}));
}

TEST_F(MLIR, EachLoadHasItsOwnVariables) {
  if (getFake())
    GTEST_SKIP() << "the fake driver does not run this kernel";
  const std::string Text = PTXHeader + R"(.global .u32 total = 100;
    .visible .entry step(.param .u64 out, .param .u32 count, .param .u32 value) {
      .reg .u32 %v, %old; .reg .u64 %at; .reg .pred %other;
      mov.u32 %v, %tid.x; setp.ne.u32 %other, %v, 0; @%other ret;
      ld.param.u32 %v, [value]; atom.global.add.u32 %old, [total], %v;
      ld.param.u64 %at, [out]; st.u32 [%at], %old;
    })";
  uint32_t *Seen = upload(Words(4));
  void *First = mgpuModuleLoadJIT(Text.c_str(), 2),
       *Second = mgpuModuleLoadJIT(Text.c_str(), 2);
  stepAndWait(First, Seen, 1, 5);
  stepAndWait(Second, Seen + 1, 1, 5);
  stepAndWait(First, Seen + 2, 1, 5);
  mgpuModuleUnload(First);
  First = mgpuModuleLoadJIT(Text.c_str(), 2);
  stepAndWait(First, Seen + 3, 1, 5);
  mgpuModuleUnload(First);
  mgpuModuleUnload(Second);
  EXPECT_EQ(download(Seen, 4), Words({100, 100, 105, 100}));
}

template <typename T> std::string toBytes(T Value, size_t Count = sizeof(T)) {
  return {reinterpret_cast<const char *>(&Value), Count};
}

std::string makeEntry(uint16_t Kind, uint32_t Architecture,
                      const std::string &Payload, uint64_t Compression = 0) {
  const uint32_t Bytes = Payload.size();
  return toBytes<uint32_t>(Kind) + toBytes<uint32_t>(64) +
         toBytes<uint64_t>(Bytes) + toBytes(Compression ? Bytes : 0) +
         std::string(8, 0) + toBytes(Architecture) + std::string(8, 0) +
         toBytes(Compression) + std::string(8, 0) +
         toBytes<uint64_t>(Kernels.size()) + Payload;
}

void *loadFatbin(const std::string &Entries, size_t MissingBytes = 0) {
  const std::string Whole = toBytes<uint64_t>(0x00100001BA55ED50) +
                            toBytes<uint64_t>(Entries.size()) + Entries;
  const std::vector<char> Cut(Whole.begin(), Whole.end() - MissingBytes);
  return mgpuModuleLoad(Cut.data(), Cut.size());
}

TEST_F(MLIR, ThePTXOfAFatbinRunsWhereCubinsDoNot) {
  const char *Platform = std::getenv("SE_PLATFORM");
  if (!Platform || std::strcmp(Platform, "ptx-cpu") != 0)
    GTEST_SKIP() << "the platform takes a fatbin as it is";
  // Each format can hold the text as one run of literal bytes.
  const size_t Bytes = Kernels.size();
  const std::string LZ4 = "\xF0" + std::string((Bytes - 15) / 255, '\xFF') +
                          char((Bytes - 15) % 255) + Kernels,
                    Zstandard = "\x28\xB5\x2F\xFD\xA0" + toBytes(Bytes, 4) +
                                toBytes(Bytes << 3 | 1, 3) + Kernels,
                    Cubin = makeEntry(2, 90, "machine code"),
                    Older = makeEntry(1, 70, PTXHeader),
                    Plain = makeEntry(1, 80, Kernels);
  uint32_t *Data = upload({1});
  for (const std::string &Entry : {Plain, makeEntry(1, 80, LZ4, 1 << 13),
                                   makeEntry(1, 80, Zstandard, 1 << 15)}) {
    void *Loaded = loadFatbin(std::string(Cubin).append(Entry).append(Older));
    stepAndWait(Loaded, Data, 1, 2);
    mgpuModuleUnload(Loaded);
  }
  // PTX for a target after the device's is taken only if there is no other.
  const std::string Later = makeEntry(1, 120, PTXHeader);
  for (const std::string &Entries :
       {Later + Plain, Plain + Later, Later + makeEntry(1, 100, Kernels)}) {
    void *Loaded = loadFatbin(Entries);
    stepAndWait(Loaded, Data, 1, 3);
    mgpuModuleUnload(Loaded);
  }
  EXPECT_EQ(download(Data, 1), afterSteps({1}, {2, 2, 2, 3, 3, 3}));

  collectErrors();
  loadFatbin(Cubin);
  loadFatbin(Plain, 1);
  loadFatbin("", 9);
  loadFatbin(Plain.substr(0, 70));
  loadFatbin(makeEntry(1, 80, LZ4, 1 << 15));
  loadFatbin(makeEntry(1, 80, LZ4, 1 << 20));
  expectErrors({"has no PTX", "in its header", "in its header",
                "in an entry's header", "in its compressed PTX",
                "an unknown way"});
}

TEST_F(MLIR, WrongCodeAndLaunchesAreErrors) {
  void *Data = upload({1}), *Step = mgpuModuleGetFunction(Module, "step");
  uint32_t One = 1;
  void *Given[] = {&Data, &One, &One};
  auto Launch = [&](void *Function, intptr_t Grid, intptr_t Block,
                    int32_t Shared, size_t Count, void **Extra = nullptr) {
    mgpuLaunchKernel(Function, Grid, 1, 1, Block, 1, 1, Shared, nullptr, Given,
                     Extra, Count);
  };
  collectErrors();
  mgpuModuleLoadJIT(Kernels.c_str(), 5);
  mgpuModuleLoadJIT((PTXHeader + ".entry {").c_str(), 2);
  Launch(mgpuModuleGetFunction(Module, "stop"), 1, 1, 0, 3);
  Launch(Step, (intptr_t(1) << 32) + 1, 1, 0, 3);
  Launch(Step, 1, -1, 0, 3);
  Launch(Step, 1, 2048, 0, 3);
  Launch(Step, 1, 1, -4, 3);
  Launch(Step, 1, 1, 1 << 20, 3);
  Launch(Step, 1, 1, 0, 2);
  Launch(Step, 1, 1, 0, 3, Given);
  for (const intptr_t Cluster : {0, 2})
    mgpuLaunchClusterKernel(Step, Cluster, Cluster, Cluster, 3, 1, 1, 1, 1, 1,
                            0, nullptr, Given, nullptr);
  expectErrors({"level is 5", "mgpuModuleLoadJIT", "stop", "function is null",
                "4294967297x1x1", "-1x1x1", "2048", "-4 bytes", "1048576",
                "parameter", "extra", "mgpuLaunchClusterKernel", "0x0x0",
                "2x2x2"});
  // None of those ran, and the stream still works.
  Launch(Step, 1, 1, 64 << 10, 3);
  EXPECT_EQ(download(Data, 1), afterSteps({1}, {1}));
}

TEST_F(MLIR, AnErrorEndsTheProcess) {
  EXPECT_EXIT(mgpuModuleGetFunction(Module, "stop"), testing::ExitedWithCode(1),
              "streamexecutor-mlir: error: mgpuModuleGetFunction");
}

TEST_F(MLIR, AFaultThatNobodyWaitsForIsReportedAtExit) {
  auto Run = [&] {
    mgpuLaunchKernel(mgpuModuleGetFunction(Module, "fault"), 1, 1, 1, 1, 1, 1,
                     0, mgpuStreamCreate(), nullptr, nullptr, 0);
    std::exit(0);
  };
  EXPECT_EXIT(Run(), testing::ExitedWithCode(1), "device lost");
}

/// It is destroyed after the library's handler has run at exit.
struct Leftover {
  ~Leftover() { mgpuModuleUnload(Loaded); }
  void *Loaded = nullptr;
} AtExit;

TEST_F(MLIR, AProgramMayExitWithWorkInFlightAndUnloadLater) {
  auto Run = [&] {
    AtExit.Loaded = Module;
    keepBusy(mgpuStreamCreate(), upload(Words(Many)));
    std::exit(0);
  };
  EXPECT_EXIT(Run(), testing::ExitedWithCode(0), "^$");
}

TEST(MLIRPlatform, AWaitReportsWhatTheCheckerFinds) {
  testing::FLAGS_gtest_death_test_style = "threadsafe";
  auto Run = [] {
    setenv("SE_CHECK", "1", 1);
    void *Streams[] = {mgpuStreamCreate(), mgpuStreamCreate()};
    void *Data = mgpuMemAlloc(4, nullptr, false);
    for (void *Each : Streams)
      mgpuMemset32(Data, 1, 1, Each);
    mgpuStreamSynchronize(Streams[1]);
  };
  EXPECT_EXIT(Run(), testing::ExitedWithCode(1),
              "mgpuStreamSynchronize.*hazard.*stream-race");
}

TEST(MLIRPlatform, IsTheOneThatTheEnvironmentNames) {
  testing::FLAGS_gtest_death_test_style = "threadsafe";
  auto Run = [](const char *Platform) {
    setenv("SE_PLATFORM", Platform, 1);
    mgpuStreamDestroy(mgpuStreamCreate());
    std::exit(0);
  };
  EXPECT_EXIT(Run("abacus"), testing::ExitedWithCode(1), "abacus");
  EXPECT_EXIT(Run(""), testing::ExitedWithCode(0), "^$");
}

} // namespace
} // namespace streamexecutor::mgpu
