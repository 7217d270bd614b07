//===- InteropTest.cpp - Sharing with other CUDA code ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Context.h"
#include "platforms/cuda/Fixture.h"
#include "streamexecutor/PlatformDevice.h"

namespace streamexecutor::conformance {
namespace {

using CUDAInterop = CUDATest;

TEST_F(CUDAInterop, FunctionsAndKernels) {
  CUlibrary Library = nullptr;
  CUkernel Handle = nullptr;
  ASSERT_EQ(SE_DRIVER(cuLibraryLoadData, 12000)(
                &Library, KernelsPTX, nullptr, nullptr, 0, nullptr, nullptr, 0),
            CUDA_SUCCESS);
  ASSERT_EQ(SE_DRIVER(cuLibraryGetKernel, 12000)(&Handle, Library, "step"),
            CUDA_SUCCESS);
  CUfunction Function = loadRaw("step");
  {
    const auto FromFunction = must(cuda::borrowKernel<Step>(*Dev, Function));
    const auto Data = upload(*Dev, Words{1});
    EXPECT_OK(S.thenLaunch(1, 1, FromFunction, Data, 1, 1)
                  .thenLaunch(1, 1,
                              must(cuda::borrowKernel<Step>(*Dev, Handle)),
                              Data, 1, 1));
    EXPECT_EQ(download(*Dev, Data), Words{13});
    EXPECT_EQ(must(cuda::getNative(FromFunction)), Function);
    EXPECT_EQ(FromFunction.hasSignature(), Driver.Version >= 12040);
    if (FromFunction.hasSignature()) {
      EXPECT_FAILURE(cuda::borrowKernel<Blend>(*Dev, Handle), InvalidArgument,
                     "argument 1", "4 bytes");
    }
  }
  EXPECT_EQ(SE_DRIVER(cuLibraryUnload, 12000)(Library), CUDA_SUCCESS);
}

TEST_F(CUDAInterop, StreamsOfEveryKind) {
  const auto K = load<Step>("step");
  for (CUstream Raw :
       {RawStream, CUstream(), CU_STREAM_LEGACY, CU_STREAM_PER_THREAD}) {
    const auto Data = upload(*Dev, Words{1});
    EXPECT_EQ(must(must(cuda::borrowStream(Raw)).getDevice()), *Dev);
    runOnThreads(1, [&](unsigned) {
      EXPECT_OK(
          must(cuda::borrowStream(*Dev, Raw)).thenLaunch(1, 1, K, Data, 1, 1));
    });
    EXPECT_EQ(download(*Dev, Data), Words{4});
  }
}

TEST_F(CUDAInterop, DroppingABorrowedStreamDoesNotWait) {
  const auto Data = upload(*Dev, Words{1});
  Gate Closed(S);
  EXPECT_OK(must(cuda::borrowStream(RawStream)).thenFill(Data, 2));
  Closed.open();
  EXPECT_EQ(download(*Dev, Data), Words{2});
}

TEST_F(CUDAInterop, AnotherContextIsAnotherDevice) {
  EXPECT_EQ(must(cuda::borrowContext(getCurrentContext())), *Dev);
  const OwnContext Other;
  const Device Second = must(cuda::borrowContext(Other.get()));
  Stream Theirs = must(Second.createStream());
  EXPECT_EQ(
      must(must(cuda::borrowStream(must(cuda::getNative(Theirs)))).getDevice()),
      Second);
  EXPECT_FAILURE(cuda::borrowStream(Second, RawStream), DeviceMismatch,
                 "another context");

  const auto K = load<Step>("step");
  const auto Here = upload(*Dev, Words{1}), There = upload(Second, Words{2});
  EXPECT_FAILURE(Theirs.thenLaunch(1, 1, K, There, 1, 0), DeviceMismatch,
                 "another context");
  EXPECT_FAILURE(
      Theirs.thenLaunch(
          1, 1, must(cuda::borrowKernel<Nothing>(Second, loadRaw("nothing")))),
      DeviceMismatch, "context");
  ASSERT_OK(S.enablePeerAccess(Second));
  EXPECT_OK(S.thenLaunch(1, 1, K, There, 1, 0).thenCopyPeer(There, Here));
  S.disablePeerAccess(Second);
  EXPECT_EQ(download(*Dev, Here), Words{6});
}

TEST_F(CUDAInterop, MemoryIsReleasedAfterItsWork) {
  CUdeviceptr Address = 0;
  ASSERT_OK(Driver.cuMemAlloc(&Address, 1024));
  int OnStack = 0;
  EXPECT_FAILURE(cuda::borrowMemory<int>(*Dev, Address, 257), InvalidArgument,
                 "1028 bytes", "1024");
  EXPECT_FAILURE(cuda::borrowMemory(*Dev, &OnStack, 1), InvalidArgument,
                 "not an address");

  bool IsReleased = false;
  Gate Closed(S);
  S.thenFill(must(cuda::borrowMemory<int>(*Dev, Address, 256,
                                          [&] { IsReleased = true; })),
             7);
  EXPECT_FALSE(IsReleased);
  Closed.open();
  ASSERT_OK(S.blockHostUntilDone());
  EXPECT_TRUE(IsReleased);
  EXPECT_EQ(
      download(*Dev, must(cuda::borrowMemory<int>(*Dev, Address + 1020, 1)))[0],
      7);
  EXPECT_OK(Driver.cuMemFree(Address));
}

TEST_F(CUDAInterop, SomeoneElsesPinningIsLeftAlone) {
  std::vector<int> Values(1024);
  ASSERT_OK(Driver.cuMemHostRegister(Values.data(), 2048, 0));
  EXPECT_OK(
      Dev->registerHostMemory(llvm::MutableArrayRef<int>(Values).slice(8, 8)));
  EXPECT_FAILURE(Dev->registerHostMemory<int>(Values), InvalidArgument,
                 "overlap");
  EXPECT_OK(Driver.cuMemHostUnregister(Values.data()));
}

TEST_F(CUDAInterop, DevicesShareAPin) {
  const OwnContext Other;
  const Device Second = must(cuda::borrowContext(Other.get()));
  std::vector<int> Values(1024);
  auto Here = must(Dev->registerHostMemory<int>(Values)),
       There = must(Second.registerHostMemory<int>(Values));
  Here = {};
  EXPECT_TRUE(Second.getPlatformDevice().isPinned(Values.data()));
  There = {};
  EXPECT_FALSE(Dev->getPlatformDevice().isPinned(Values.data()));
}

TEST_F(CUDAInterop, PerThreadStreamServesOneThread) {
  const auto Data = upload(*Dev, Words{1});
  Stream Mine = must(cuda::borrowStream(*Dev, CU_STREAM_PER_THREAD));
  EXPECT_OK(Mine.thenFill(Data, 2));
  runOnThreads(1, [&](unsigned) {
    EXPECT_FAILURE(Mine.thenFill(Data, 3), InvalidArgument, "another thread");
    EXPECT_EQ(download(*Dev, Data), Words{2});
  });
}

TEST_F(CUDAInterop, ADefaultStreamIsItsDevicesInAnyContext) {
  const auto K = load<Step>("step");
  const auto Data = upload(*Dev, Words{1});
  const OwnContext Other;
  CUcontext Own = getCurrentContext();
  Stream Mine = must(cuda::borrowStream(*Dev, CU_STREAM_PER_THREAD));
  for (CUcontext Current : {Own, Other.get()}) {
    const cuda::ContextScope Scope(Current);
    EXPECT_OK(Mine.thenLaunch(1, 1, K, Data, 1, 1));
  }
  startInContext([&] {
    EXPECT_FAILURE(Mine.thenLaunch(1, 1, K, Data, 1, 1), InvalidArgument,
                   "another thread");
  }).get();
  EXPECT_EQ(download(*Dev, Data), Words{13});
}

TEST_F(CUDAInterop, TheProgramMayRecordALentEvent) {
  const Event Theirs = must(Dev->createEvent());
  Gate Closed(S);
  ASSERT_OK(Driver.cuEventRecord(must(cuda::getNative(Theirs)), RawStream));
  EXPECT_FALSE(must(Theirs.isDone()));
  Closed.open();
  EXPECT_OK(Theirs.blockHostUntilDone());
}

TEST_F(CUDAInterop, OurStreamMayJoinTheProgramsCapture) {
  SKIP_ON_FAKE();
  const Event Fork = must(Dev->createEvent()), Join = must(Dev->createEvent());
  Stream Branch = must(Dev->createStream());
  auto Dropped = upload(*Dev, Words{1});
  ASSERT_EQ(SE_DRIVER(cuStreamBeginCapture,
                      10010)(RawStream, CU_STREAM_CAPTURE_MODE_GLOBAL),
            CUDA_SUCCESS);
  S.thenRecord(Fork);
  Branch.thenWait(Fork).thenFill(Dropped, 2).thenRecord(Join);
  Dropped = {};
  EXPECT_FAILURE(Branch.blockHostUntilDone(), Unsupported, "being captured");
  EXPECT_OK(S.thenWait(Join));
  cuda::Owned<CUgraph, &cuda::DriverAPI::cuGraphDestroy> Captured;
  EXPECT_OK(Captured.create([&](CUgraph *Result) {
    return cuda::check(SE_DRIVER(cuStreamEndCapture, 10000)(RawStream, Result),
                       "cuStreamEndCapture");
  }));
}

TEST_F(CUDAInterop, LentHandlesWork) {
  const Module M = must(Dev->loadModule(KernelsPTX));
  const Event Done = must(Dev->createEvent());
  const auto Data = upload(*Dev, Words{1, 1});
  Graph G;
  ASSERT_OK(S.thenReplay(G, [&](Stream &Body) {
    Body.thenLaunch(1, 1, must(M.getKernel<Step>("step")), Data, 1, 0);
  }));
  CUfunction Function = nullptr;
  EXPECT_OK(
      Driver.cuModuleGetFunction(&Function, must(cuda::getNative(M)), "step"));
  EXPECT_OK(Driver.cuGraphLaunch(must(cuda::getNative(G)), RawStream));
  EXPECT_OK(Driver.cuMemsetD32Async(
      cuda::toDevicePointer(must(cuda::getNative(Data.asSlice().slice(1)))), 5,
      1, RawStream));
  EXPECT_OK(Driver.cuEventSynchronize(
      must(cuda::getNative((S.thenRecord(Done), Done)))));
  EXPECT_EQ(download(*Dev, Data), (Words{9, 5}));
  EXPECT_FAILURE(
      cuda::getNative(
          must(must(PlatformManager::getPlatformByName("host"))->getDevice(0))),
      DeviceMismatch, "cuda");
}

TEST_F(CUDAInterop, TheProgramsCaptureSurvives) {
  const auto K = load<Step>("step");
  const auto Data = upload(*Dev, Words{1});
  Stream Borrowed = must(cuda::borrowStream(RawStream));
  auto UsedBefore = upload(*Dev, Words{1});
  Borrowed.thenFill(UsedBefore, 0);

  Graph G;
  ASSERT_EQ(SE_DRIVER(cuStreamBeginCapture,
                      10010)(RawStream, CU_STREAM_CAPTURE_MODE_GLOBAL),
            CUDA_SUCCESS);
  const auto Scratch = must(Borrowed.allocate<uint32_t>(1));
  UsedBefore = {};
  EXPECT_OK(Dev->allocateHostMemory<int>(1));
  EXPECT_EQ(download(*Dev, upload(*Dev, Words{3})), Words{3});
  EXPECT_OK(must(cuda::borrowStream(RawStream)).thenFill(Scratch, 2));
  EXPECT_OK(
      Borrowed.thenCopyD2D(Scratch, Data).thenReplay(G, [&](Stream &Body) {
        Body.thenLaunch(1, 1, K, Data, 1, 1);
      }));
  EXPECT_FAILURE(Borrowed.blockHostUntilDone(), Unsupported, "being captured");
  consumeError(Borrowed.takeError());
  cuda::Owned<CUgraph, &cuda::DriverAPI::cuGraphDestroy> Captured;
  ASSERT_OK(Captured.create([&](CUgraph *Result) {
    return cuda::check(SE_DRIVER(cuStreamEndCapture, 10000)(RawStream, Result),
                       "cuStreamEndCapture");
  }));

  EXPECT_EQ(download(*Dev, Data), Words{1});
  cuda::Owned<CUgraphExec, &cuda::DriverAPI::cuGraphExecDestroy> Executable;
  ASSERT_OK(Executable.create(Driver.cuGraphInstantiateWithFlags,
                              Captured.get(), 0ULL));
  ASSERT_OK(Driver.cuGraphLaunch(Executable.get(), RawStream));
  ASSERT_OK(Borrowed.blockHostUntilDone());
  EXPECT_EQ(download(*Dev, Data), Words{7});
}

} // namespace
} // namespace streamexecutor::conformance
