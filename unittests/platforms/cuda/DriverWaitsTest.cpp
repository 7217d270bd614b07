//===- DriverWaitsTest.cpp - What the driver waits for --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Fixture.h"

#include <functional>
#include <future>

namespace streamexecutor::conformance {
namespace {

/// Holds up a stream until it is destroyed. Unlike a Gate it makes no other
/// driver call, which could involve the legacy stream.
class RawGate {
public:
  explicit RawGate(CUstream On) : On(On) {
    must(Driver.cuLaunchHostFunc(
        On, [](void *Self) { static_cast<RawGate *>(Self)->Opened.wait(); },
        this));
  }
  ~RawGate() {
    Opener.set_value();
    EXPECT_OK(Driver.cuStreamSynchronize(On));
  }

private:
  CUstream On;
  std::promise<void> Opener;
  const std::future<void> Opened = Opener.get_future();
};

class CUDADriverWaits : public CUDATest {
protected:
  /// Whether \p Call waits for work on a stream that it has no part in.
  bool waits(const std::function<void()> &Call) {
    Gate Closed(S);
    std::future<void> Running = startInContext(Call);
    const bool IsBlocked = staysBlocked(Running);
    Closed.open();
    Running.get();
    return IsBlocked;
  }

  /// Whether an event on \p Later is reached while \p Earlier is blocked.
  static bool overtakes(CUstream Later, CUstream Earlier) {
    OwnedEvent Done;
    must(Done.create(Driver.cuEventCreate, 0U));
    std::future<void> Waiting;
    const RawGate Closed(Earlier);
    must(Driver.cuEventRecord(Done.get(), Later));
    Waiting =
        startInContext([&] { must(Driver.cuEventSynchronize(Done.get())); });
    return !staysBlocked(Waiting);
  }
};

TEST_F(CUDADriverWaits, GivingMemoryBackWaitsForEveryStream) {
  void *Pinned = nullptr;
  CUdeviceptr Plain = 0;
  Words Registered(64);
  {
    const Gate Closed(S);
    ASSERT_OK(Driver.cuMemHostAlloc(&Pinned, 64, 0));
    ASSERT_OK(Driver.cuMemAlloc(&Plain, 16 << 20));
    ASSERT_OK(Driver.cuMemHostRegister(Registered.data(), 256, 0));
  }
  EXPECT_TRUE(waits([&] { must(Driver.cuMemFreeHost(Pinned)); }));
  EXPECT_TRUE(waits([&] { must(Driver.cuMemFree(Plain)); }));
  EXPECT_TRUE(
      waits([&] { must(Driver.cuMemHostUnregister(Registered.data())); }));
}

TEST_F(CUDADriverWaits, LoadingAndUnloadingWaitForEveryStream) {
  cuda::OwnedModule Loaded;
  EXPECT_TRUE(waits([&] {
    must(Loaded.create(Driver.cuModuleLoadDataEx, KernelsPTX, 0U, nullptr,
                       nullptr));
  }));
  EXPECT_TRUE(waits([&] { Loaded.reset(); }));
}

TEST_F(CUDADriverWaits, AWaitingFreeHoldsUpOtherThreads) {
  void *Pinned = nullptr;
  ASSERT_OK(Driver.cuMemHostAlloc(&Pinned, 64, 0));
  CUfunction Function = loadRaw("nothing");
  const Stream Other = must(Dev->createStream());
  auto Launch = [&, On = must(cuda::getNative(Other))] {
    EXPECT_EQ(launchRaw(Function, On), CUDA_SUCCESS);
  };
  Launch();

  Gate Closed(S);
  const auto Freeing =
      startInContext([&] { must(Driver.cuMemFreeHost(Pinned)); });
  // Launches pass until the other thread has entered the driver.
  std::future<void> Launching;
  bool IsHeldUp = false;
  for (int Try = 0; Try < 100 && !IsHeldUp && staysBlocked(Freeing); ++Try)
    IsHeldUp = staysBlocked(Launching = startInContext(Launch));
  Closed.open();
  EXPECT_TRUE(IsHeldUp);
}

TEST_F(CUDADriverWaits, AWaitingFreeHoldsUpNoQuestion) {
  void *Pinned = nullptr;
  ASSERT_OK(Driver.cuMemHostAlloc(&Pinned, 64, 0));
  OwnedEvent Asked, Created;
  ASSERT_OK(Asked.create(Driver.cuEventCreate, 0U));
  Gate Closed(S);
  const auto Freeing =
      startInContext([&] { must(Driver.cuMemFreeHost(Pinned)); });
  EXPECT_TRUE(staysBlocked(Freeing));
  // Nor does a call that the free holds up.
  const auto Creating =
      startInContext([&] { must(Created.create(Driver.cuEventCreate, 0U)); });
  staysBlocked(Creating);
  EXPECT_OK(Driver.cuEventQuery(Asked.get()));
  Closed.open();
}

TEST_F(CUDADriverWaits, HostFunctionsRunOneAtATime) {
  Stream Other = must(Dev->createStream());
  std::promise<void> Started, Opener, Ran;
  S.thenCallback([&, Opened = Opener.get_future()] {
    Started.set_value();
    Opened.wait();
  });
  Started.get_future().wait();
  Other.thenCallback([&] { Ran.set_value(); });
  EXPECT_TRUE(staysBlocked(Ran.get_future()));
  Opener.set_value();
  EXPECT_OK(Other.blockHostUntilDone());
  EXPECT_OK(S.blockHostUntilDone());
}

TEST_F(CUDADriverWaits, ADownloadToPageableMemoryWaitsForItsStream) {
  const auto Data = upload(*Dev, Words{7});
  uint32_t Result = 0;
  EXPECT_TRUE(waits([&] {
    must(Driver.cuMemcpyDtoHAsync(&Result, getPointer(Data), 4, RawStream));
    EXPECT_EQ(Result, 7U);
  }));
}

TEST_F(CUDADriverWaits, TheLegacyStreamTakesTurnsWithBlockingOnes) {
  cuda::OwnedStream Blocking;
  ASSERT_OK(Blocking.create(Driver.cuStreamCreate, CU_STREAM_DEFAULT));
  for (CUstream Other : {Blocking.get(), CU_STREAM_PER_THREAD}) {
    EXPECT_FALSE(overtakes(CU_STREAM_LEGACY, Other));
    EXPECT_FALSE(overtakes(Other, CU_STREAM_LEGACY));
  }
}

TEST_F(CUDADriverWaits, EachThreadHasItsOwnDefaultStream) {
  const auto Data = upload(*Dev, Words{1});
  const RawGate Closed(CU_STREAM_PER_THREAD);
  startInContext([&] {
    EXPECT_OK(
        Driver.cuMemsetD32Async(getPointer(Data), 2, 1, CU_STREAM_PER_THREAD));
    EXPECT_OK(Driver.cuStreamSynchronize(CU_STREAM_PER_THREAD));
  }).get();
  EXPECT_EQ(download(*Dev, Data), Words{2});
}

} // namespace
} // namespace streamexecutor::conformance
