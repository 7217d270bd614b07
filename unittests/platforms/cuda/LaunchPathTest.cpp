//===- LaunchPathTest.cpp - Calls, limits and contexts --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Context.h"
#include "platforms/cuda/Fixture.h"

namespace streamexecutor::conformance {
namespace {

class CUDALaunch : public CUDATest {
protected:
  /// Has threads call Launch(Stream, SharedBytes) with mixed sizes, and counts
  /// the failures.
  size_t race(const std::function<bool(Stream &, unsigned)> &Launch) const {
    std::atomic<size_t> Failures{0};
    runOnThreads(8, [&](unsigned Thread) {
      const cuda::ContextScope Scope(must(cuda::getNative(*Dev)));
      Stream Own = must(Dev->createStream());
      for (unsigned I = 0; I < 1000; ++I)
        Failures += !Launch(Own, (50 + (I + Thread) % 4 * 4) << 10);
    });
    return Failures;
  }
};

using Calls = std::map<std::string, size_t>;
using WithShared = Kernel<Shared<char>>;

TEST_F(CUDALaunch, SteadyStateMakesOneCall) {
  SKIP_WITHOUT_FAKE();
  if (Driver.Version < 12040)
    GTEST_SKIP() << "an old driver needs its context made current";
  const auto K = load<SwapLast>("swapLast");
  const auto Data = upload(*Dev, std::vector<int>(2));
  auto Launch = [&] {
    S.thenLaunch(2, 1, K, Data, Data, Shared<int>::makeFromElementCount(20000));
  };
  Launch();
  getFake()->takeCalls();
  runOnThreads(1, [&](unsigned) {
    for (int I = 0; I < 100; ++I)
      Launch();
  });
  EXPECT_EQ(getFake()->takeCalls(), (Calls{{"cuLaunchKernelEx", 100}}));
}

TEST_F(CUDALaunch, AttributesAddNoCall) {
  SKIP_WITHOUT_FAKE();
  const auto K = load<Nothing>("nothing");
  auto CountCalls = [&](const LaunchConfig &Config) {
    S.thenLaunch(Config, K);
    getFake()->takeCalls();
    EXPECT_OK(S.thenLaunch(Config, K));
    return getFake()->takeCalls();
  };
  EXPECT_EQ(CountCalls(LaunchConfig(1, 16).setClusterSize(16).setPriority(-1)),
            CountCalls(LaunchConfig(1, 16)));
}

TEST_F(CUDALaunch, SharedLimitNeverShrinks) {
  const size_t Lowered = getFake() ? getFake()->getLoweredLimits() : 0;
  CUfunction Function = loadRaw("nothing");
  const WithShared Kernels[] = {
      must(cuda::borrowKernel<WithShared>(*Dev, Function)),
      must(cuda::borrowKernel<WithShared>(*Dev, Function))};
  EXPECT_EQ(race([&](Stream &On, unsigned Bytes) {
              return On
                  .thenLaunch(1, 1, Kernels[Bytes >> 12 & 1],
                              Shared<char>::makeFromElementCount(Bytes))
                  .isOK();
            }),
            0U);
  EXPECT_EQ(getFake() ? getFake()->getLoweredLimits() : 0, Lowered);
}

TEST_F(CUDALaunch, TheSameRaceFailsIfTheLimitMayShrink) {
  CUfunction Function = loadRaw("nothing");
  EXPECT_GT(race([&](Stream &On, unsigned Bytes) {
              CUstream Raw = must(cuda::getNative(On));
              must(Driver.cuFuncSetAttribute(
                  Function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                  static_cast<int>(Bytes)));
              return launchRaw(Function, Raw, 1, Bytes) == CUDA_SUCCESS;
            }),
            0U);
}

TEST_F(CUDALaunch, EachFunctionAndDeviceHasItsOwnLimit) {
  const OwnContext Other;
  const std::string Text = makePTX(".entry a() { ret; }\n.entry b() { ret; }");
  for (const Device &On : {*Dev, must(cuda::borrowContext(Other.get()))})
    for (const char *Name : {"a", "b"}) {
      const auto K =
          must(must(On.loadModule(Text)).getKernel<WithShared>(Name));
      EXPECT_OK(
          must(On.createStream())
              .thenLaunch(1, 1, K, Shared<char>::makeFromElementCount(60 << 10))
              .blockHostUntilDone());
    }
}

TEST_F(CUDALaunch, ThreadsKeepTheirContexts) {
  const OwnContext Other;
  runOnThreads(2, [&](unsigned HasContext) {
    if (HasContext)
      must(Driver.cuCtxPushCurrent(Other.get()));
    {
      const auto Data = upload(*Dev, Words{1});
      Stream Own = must(Dev->createStream());
      EXPECT_OK(Own.thenLaunch(1, 1, load<Step>("step"), Data, 1, 1));
      EXPECT_FAILURE(Dev->loadModule(makePTX("nonsense")), CompileFailure,
                     "line 4");
      EXPECT_EQ(download(*Dev, Data), Words{4});
    }
    EXPECT_EQ(getCurrentContext(), HasContext ? Other.get() : nullptr);
  });
}

TEST_F(CUDALaunch, TooNewAVersionNamesBoth) {
  EXPECT_FAILURE(Dev->loadModule(makePTX("", "sm_50", "99.9")), Unsupported,
                 "PTX 99.9", "CUDA " + cuda::describeDriverVersion());
}

TEST_F(CUDALaunch, OldDriverLacksOnlyTheListOfABinarysKernels) {
  const Module Binary = must(
      Dev->loadModule(must(must(Dev->loadModule(KernelsPTX)).exportImage())));
  if (Driver.Version < 12040)
    EXPECT_FAILURE(Binary.listKernels(), Unsupported, "cannot list");
  else
    EXPECT_FALSE(must(Binary.listKernels()).empty());
  EXPECT_OK(S.thenLaunch(1, 1, must(Binary.getKernel<Nothing>("nothing")))
                .blockHostUntilDone());
}

TEST_F(CUDALaunch, ImageIsLoadedOnceAndUnloadedAfterItsLastLaunch) {
  SKIP_WITHOUT_FAKE();
  const Module Previous = must(Dev->loadModule(makePTX("// Previous\n")));
  getFake()->takeCalls();
  std::optional<Nothing> First = loadUnkept();
  Gate Closed(S);
  S.thenLaunch(1, 1, *First).thenLaunch(1, 1, loadUnkept());
  First.reset();
  Calls Made = getFake()->takeCalls();
  EXPECT_EQ(Made["cuModuleLoadDataEx"], 1U);
  EXPECT_EQ(Made["cuModuleUnload"], 0U);
  Closed.open();
  EXPECT_OK(S.blockHostUntilDone());
  // A load lets the unloads before it finish, unless it finds a kept module.
  const Module Next = must(Dev->loadModule(makePTX("// Next\n")));
  EXPECT_EQ(getFake()->takeCalls()["cuModuleUnload"], 1U);
}

TEST_F(CUDALaunch, CallbackThatDropsABufferMakesNoCall) {
  SKIP_WITHOUT_FAKE();
  const size_t Before = getFake()->getLiveHandles();
  EXPECT_OK(
      S.thenCallback([Data = upload(*Dev, Words{1})] {}).blockHostUntilDone());
  EXPECT_EQ(getFake()->takeViolations().size(), 0U);
  // The upload's stream and the last fence may remain.
  EXPECT_LE(getFake()->getLiveHandles(), Before + 2);
}

} // namespace
} // namespace streamexecutor::conformance
