//===- NativeWorkTest.cpp - Others' work in a body, and loops -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Fixture.h"

namespace streamexecutor::conformance {
namespace {

class CUDANativeWork : public CUDATest {
protected:
  void SetUp() override {
    CUDATest::SetUp();
    if (!Dev)
      return;
    K = loadStep();
    Data = upload(*Dev, Words{0});
  }

  Error setNatively(void *On, uint32_t Value) const {
    return Driver.cuMemsetD32Async(getPointer(Data), Value, 1,
                                   static_cast<CUstream>(On));
  }

  /// Replays a step, the library's \p Call, and another step.
  template <typename F> Stream &replayAround(F Call) {
    return S.thenReplay(G, [&](Stream &Body) {
      Body.thenLaunch(1, 1, K, Data, 1, 1)
          .thenNative({writes(Data)}, Call)
          .thenLaunch(1, 1, K, Data, 1, 1);
    });
  }

  uint32_t read() {
    must(S.blockHostUntilDone());
    return download(*Dev, Data)[0];
  }

  Graph G{Schedule::Inferred};
  Step K;
  Global<uint32_t> Data;
};

TEST_F(CUDANativeWork, SentStraightToTheHandleIsAnError) {
  for (const Schedule Order : {Schedule::InOrder, Schedule::Inferred}) {
    G = Graph(Order);
    EXPECT_FAILURE(S.thenReplay(G,
                                [&](Stream &Body) {
                                  Body.thenLaunch(1, 1, K, Data, 1, 1);
                                  must(setNatively(RawStream, 5));
                                }),
                   InvalidArgument, "thenNative");
    EXPECT_EQ(read(), 0U);
  }
}

TEST_F(CUDANativeWork, IsFoundInALaterBodyThatAsksForTheHandle) {
  G = Graph();
  Stream Fresh = must(Dev->createStream());
  auto Replay = [&](bool UsesIt) -> Stream & {
    return Fresh.thenReplay(G, [&](Stream &Body) {
      CUstream Handle = must(cuda::getNative(Body));
      Body.thenLaunch(1, 1, K, Data, 1, 1);
      if (UsesIt)
        must(setNatively(Handle, 5));
    });
  };
  EXPECT_OK(Replay(false).blockHostUntilDone());
  EXPECT_FAILURE(Replay(true), InvalidArgument, "thenNative");
  EXPECT_EQ(read(), 1U);
}

TEST_F(CUDANativeWork, OtherThreadsUseTheStreamWhileABodyIsWatched) {
  const auto Theirs = upload(*Dev, Words{0});
  runOnThreads(2, [&](unsigned Replays) {
    for (int I = 0; I < 200; ++I)
      if (Replays)
        EXPECT_OK(S.thenReplay(
            G, [&](Stream &Body) { Body.thenLaunch(1, 1, K, Data, 1, 1); }));
      else if (I % 2)
        EXPECT_OK(S.thenLaunch(1, 1, K, Theirs, 1, 1).blockHostUntilDone());
      else
        EXPECT_OK(S.thenLaunch(1, 1, K, Theirs, 1, 1));
  });
  EXPECT_EQ(Words{read()}, download(*Dev, Theirs));
}

TEST_F(CUDANativeWork, AnotherThreadsCallRunsWhileABodyIsWatched) {
  S.thenReplay(G, [&](Stream &Body) {
    Body.thenLaunch(1, 1, K, Data, 1, 1);
    std::thread([&] {
      S.thenNative({writes(Data)},
                   [&](void *On) { return setNatively(On, 5); });
    }).join();
  });
  EXPECT_EQ(read(), 16U);
}

TEST_F(CUDANativeWork, ACallIsNotGivenAnotherThreadsPerThreadStream) {
  Stream Mine = must(cuda::borrowStream(*Dev, CU_STREAM_PER_THREAD));
  ASSERT_OK(Mine.thenFill(Data, 1).blockHostUntilDone());
  std::thread([&] {
    Mine.thenNative({writes(Data)},
                    [&](void *On) { return setNatively(On, 5); });
  }).join();
  EXPECT_FAILURE(Mine, InvalidArgument, "thenNative", "per-thread");
  EXPECT_EQ(read(), 1U);
}

TEST_F(CUDANativeWork, ACallMayQueueOtherWorkEachTime) {
  for (const uint32_t Times : {1, 1, 3, 0, 2}) {
    S.thenFill(Data, 0);
    replayAround([&](void *On) -> Error {
      for (uint32_t I = 1; I <= Times; ++I)
        if (Error E = setNatively(On, 10 * I))
          return E;
      return Error::success();
    });
    EXPECT_EQ(read(), Times ? 30 * Times + 1 : 4);
  }
}

TEST_F(CUDANativeWork, ACallMayAllocate) {
  CUmemPoolProps Properties = {};
  Properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  Properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  cuda::Owned<CUmemoryPool, &cuda::DriverAPI::cuMemPoolDestroy> Pool;
  must(Pool.create(Driver.cuMemPoolCreate, &Properties));
  for (const uint32_t Value : {1, 2, 3, 4, 5}) {
    replayAround([&](void *On) -> Error {
      if (CUdeviceptr Workspace = 0; Value != 4) {
        must(Driver.cuMemAllocFromPoolAsync(&Workspace, 256, Pool.get(),
                                            static_cast<CUstream>(On)));
        must(Driver.cuMemFreeAsync(Workspace, static_cast<CUstream>(On)));
      }
      return setNatively(On, Value);
    });
    EXPECT_EQ(read(), 3 * Value + 1);
  }
  EXPECT_FAILURE(cuda::getNative(G), Unsupported, "allocates");
  G = Graph();
}

TEST_F(CUDANativeWork, ACallThatWaitsCannotBeCaptured) {
  Error Refusal = replayAround([](void *On) {
                    Driver.cuStreamSynchronize.Raw(static_cast<CUstream>(On));
                    return Error::success();
                  }).takeError();
  const std::string Message = consumeAndGetMessage(std::move(Refusal));
  EXPECT_NE(Message.find("cannot be captured"), std::string::npos) << Message;
  replayAround([&](void *On) { return setNatively(On, 2); });
  EXPECT_EQ(read(), 7U);
}

TEST_F(CUDANativeWork, OnlyAWaitForTheContextSpoilsAnotherThreadsWatch) {
  SKIP_ON_FAKE();
  auto ReplayDuring = [&](const std::function<void()> &Meanwhile) -> Stream & {
    return S.thenReplay(G, [&](Stream &Body) {
      Body.thenLaunch(1, 1, K, Data, 1, 1);
      startInContext(Meanwhile).get();
    });
  };
  // The runtime itself makes these calls, on any thread.
  EXPECT_OK(ReplayDuring([] {
    CUmodule Loaded = nullptr;
    void *Pinned = nullptr;
    Words Ordinary(1 << 16);
    must(Driver.cuModuleLoadDataEx(
        &Loaded,
        makePTX(".global .u32 variable; .entry nothing() { ret; }").c_str(), 0,
        nullptr, nullptr));
    must(Driver.cuModuleUnload(Loaded));
    must(Driver.cuMemHostAlloc(&Pinned, 256, 0));
    must(Driver.cuMemFreeHost(Pinned));
    must(Driver.cuMemHostRegister(Ordinary.data(), Ordinary.size(), 0));
    must(Driver.cuMemHostUnregister(Ordinary.data()));
  }));
  EXPECT_FAILURE(ReplayDuring([] {
                   SE_DRIVER(cuCtxSynchronize, 2000)
                   ();
                 }),
                 InvalidArgument, "whole context");
  EXPECT_EQ(read(), 1U);
}

TEST_F(CUDANativeWork, OnlyAnOldDriverReadsALoopsFlagBack) {
  SKIP_WITHOUT_FAKE();
  const auto Counter = upload(*Dev, Words{makeCountdown(3)});
  getFake()->takeCalls();
  S.thenWhile(must(Counter.asSlice().viewAs<int>()), [&](Stream &Round) {
    Round.thenLaunch(1, 1, K, Counter, 1, 1).thenLaunch(1, 1, K, Data, 1, 1);
  });
  EXPECT_EQ(getFake()->takeCalls()["cuMemcpyDtoHAsync"],
            Driver.Version < 12040 ? 4U : 0U);
  EXPECT_EQ(read(), 13U);
}

TEST_F(CUDANativeWork, ConditionalNodesCanBeTurnedOff) {
  const auto Counter = upload(*Dev, Words{makeCountdown(3)});
  setenv("SE_CUDA_CONDITIONAL_NODES", "0", true);
  S.thenReplay(G, [&](Stream &Body) {
    Body.thenWhile(must(Counter.viewAs<int>()), [&](Stream &Round) {
      Round.thenLaunch(1, 1, K, Counter, 1, 1).thenLaunch(1, 1, K, Data, 1, 1);
    });
  });
  unsetenv("SE_CUDA_CONDITIONAL_NODES");
  EXPECT_EQ(G.getStatistics().Builds, 0U);
  EXPECT_EQ(read(), 13U);
}

} // namespace
} // namespace streamexecutor::conformance
