//===- LoadOptionsTest.cpp - Options for the driver's compiler ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Fixture.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <random>
#include <set>

namespace streamexecutor::conformance {
namespace {

using CUDALoadOptions = CUDATest;

/// A kernel that wants many registers, in a text that no cache has seen.
std::string makeHungry() {
  std::string Loads, Stores;
  for (int I = 0; I < 80; ++I) {
    Loads +=
        llvm::formatv("ld.volatile.global.u32 %r{0}, [%p+{1}];\n", I, 4 * I);
    Stores += llvm::formatv("st.volatile.global.u32 [%p+{1}], %r{0};\n", 79 - I,
                            4 * I);
  }
  return makePTX(
      llvm::formatv("// {0}\n.file 1 \"hungry.cu\"\n.entry k(.param .u64 p) {{ "
                    ".reg .u32 %r<80>; .reg .u64 %p;\n"
                    ".loc 1 7 0\nld.param.u64 %p, [p];\n{1}{2}ret; }",
                    std::random_device()(), Loads, Stores)
          .str());
}

TEST_F(CUDALoadOptions, EachReachesTheCompilerAndKeepsTheResult) {
  SKIP_ON_FAKE();
  const std::string Text = makeHungry();
  std::set<std::string> Binaries;
  auto CountRegisters = [&](const LoadOptions &Options) {
    const Module M = must(Dev->loadModule(Text, Options));
    const DynamicKernel K = must(M.getKernel("k"));
    const auto Data = upload(*Dev, makeSequence<uint32_t>(80));
    EXPECT_OK(S.thenLaunch(1, 1, K, Data).blockHostUntilDone());
    EXPECT_EQ(download(*Dev, Data)[0], 79U);
    EXPECT_TRUE(llvm::StringRef(M.getLog()).contains("registers"))
        << M.getLog();
    const std::string Exported = must(M.exportImage());
    EXPECT_TRUE(Binaries.insert(Exported).second);
    EXPECT_EQ(must(must(Dev->loadModule(Exported)).getKernel("k"))
                  .getRegistersPerThread(),
              K.getRegistersPerThread());
    return K.getRegistersPerThread();
  };
  EXPECT_GT(CountRegisters({}), 80U);
  EXPECT_LE(CountRegisters(LoadOptions().setMaxRegisters(32)), 32U);
  CountRegisters(LoadOptions().setOptimization(Optimization::O0));
  CountRegisters(LoadOptions().setLineInfo());
}

TEST_F(CUDALoadOptions, LoadingAgainCallsNoCompiler) {
  SKIP_WITHOUT_FAKE();
  const std::string Text = makeHungry();
  auto CountLoads = [&](bool Lends) {
    getFake()->takeCalls();
    const DynamicKernel K = must(must(Dev->loadModule(Text)).getKernel("k"));
    if (Lends)
      must(cuda::getNative(K));
    return getFake()->takeCalls()["cuModuleLoadDataEx"];
  };
  EXPECT_EQ(CountLoads(false), 1U);
  EXPECT_EQ(CountLoads(true), 0U);
  // Its borrower may have changed its attributes.
  EXPECT_EQ(CountLoads(false), 1U);
}

TEST_F(CUDALoadOptions, PairsOfHalvesAreArgumentsAndElements) {
  SKIP_ON_FAKE();
  const Module M = must(Dev->loadModule(makePTX(
      ".entry k(.param .u64 o, .param .align 4 .b8 v[4]) { .reg .b32 r; .reg "
      ".b64 p;"
      "ld.param.u64 p, [o]; ld.param.b32 r, [v]; st.b32 [p], r; ret; }")));
  auto Check = [&](auto Pair) {
    using T = decltype(Pair);
    Pair.x = 1.0F;
    Pair.y = 2.0F;
    const auto Out = must(Dev->allocateDeviceMemory<T>(1));
    EXPECT_OK(S.thenLaunch(1, 1, must(M.getKernel<Kernel<Global<T>, T>>("k")),
                           Out, Pair));
    EXPECT_EQ(static_cast<float>(download(*Dev, Out)[0].y), 2);
  };
  Check(__half2());
  Check(__nv_bfloat162());
}

} // namespace
} // namespace streamexecutor::conformance
