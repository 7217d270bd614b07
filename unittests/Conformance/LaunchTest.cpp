//===- LaunchTest.cpp - Launches and their checks -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Fixture.h"

namespace streamexecutor::conformance {
namespace {

SE_CONFORMANCE_SUITE(Launch, RunningTest);
SE_CONFORMANCE_SUITE(LaunchCheck, DeviceTest);

Shared<int> makeTile(size_t Count) {
  return Shared<int>::makeFromElementCount(Count);
}

TEST_P(Launch, Saxpy) {
  std::vector<float> X = {0, 1, 2, 3}, Y = {4, 5, 6, 7};
  auto HostX = must(Dev->registerHostMemory<float>(X)),
       HostY = must(Dev->registerHostMemory<float>(Y));
  auto DeviceX = allocate<float>(4), DeviceY = allocate<float>(4);
  S.thenCopyH2D(HostX, DeviceX)
      .thenCopyH2D(HostY, DeviceY)
      .thenLaunch(4, 1, load<Saxpy>("saxpy"), 42, DeviceX, DeviceY)
      .thenCopyD2H(DeviceX, HostX);
  ASSERT_OK(S.blockHostUntilDone());
  EXPECT_EQ(X, (std::vector<float>{4, 47, 90, 133}));
}

TEST_P(Launch, SharedArgumentInAnyPosition) {
  const auto In = upload(makeSequence<int>(8));
  const auto First = allocate<int>(8), Middle = allocate<int>(8),
             Last = allocate<int>(8);
  S.thenLaunch(4, 2, load<SwapFirst>("swapFirst"), makeTile(4), In, First)
      .thenLaunch(4, 2, load<SwapMiddle>("swapMiddle"), In, makeTile(4), Middle)
      .thenLaunch(4, 2, load<SwapLast>("swapLast"), &In, &Last, makeTile(4));
  ASSERT_OK(S.blockHostUntilDone());
  for (const auto *Out : {&First, &Middle, &Last})
    EXPECT_EQ(download(*Out), (std::vector<int>{1, 0, 3, 2, 5, 4, 7, 6}));
}

TEST_P(Launch, ThreeDimensions) {
  Words Expected(size_t(2 * 3 * 4) * (4 * 2 * 3));
  for (const unsigned I : llvm::seq(0U, 2U * 3 * 4))
    host::locate({{I % 2, I / 2 % 3, I / 6}, {2, 3, 4}, {4, 2, 3}},
                 Expected.data());
  const auto Out = allocate<uint32_t>(Expected.size());
  ASSERT_OK(S.thenLaunch({4, 2, 3}, {2, 3, 4}, load<Locate>("locate"), Out));
  EXPECT_EQ(download(Out), Expected);
}

TEST_P(Launch, AlignedStructAfterChar) {
  const auto Out = allocate<uint64_t>(4);
  ASSERT_OK(S.thenLaunch(1, 1, load<Unpack>("unpack"), 'x', Wide{1ULL << 40, 7},
                         9, Out));
  EXPECT_EQ(download(Out), (std::vector<uint64_t>{'x', 1ULL << 40, 7, 9}));
}

TEST_P(Launch, SliceAsArgument) {
  // OpenCL may refuse a slice that is not aligned, and 4 KiB suits every
  // device.
  const auto Data = upload(Words(2048, 1));
  const auto K = load<Step>("step");
  ASSERT_OK(S.thenLaunch(2, 1, K, Data.asSlice().slice(1024), 2, 4));
  Words Expected(2048, 1);
  Expected[1024] = Expected[1025] = 7;
  if (S.thenLaunch(1, 1, K, Data.asSlice().slice(1, 1), 1, 0).isOK())
    Expected[1] = 3;
  else
    EXPECT_FAILURE(S, Unsupported, "align");
  EXPECT_EQ(download(Data), Expected);
}

TEST_P(Launch, ArgumentsAreCopiedAtTheCall) {
  const auto Data = upload(Words{0});
  const auto K = load<Step>("step");
  Gate Closed(S);
  for (uint32_t Value = 1; Value <= 3; ++Value)
    S.thenLaunch(1, 1, K, Data, 1, Value);
  Closed.open();
  EXPECT_EQ(download(Data), Words{18});
}

TEST_P(Launch, DynamicArgumentsChangeOneAtATime) {
  const auto K = load<DynamicKernel>("step");
  const auto A = upload(Words{1}), B = upload(Words{2});
  const uint32_t Ten = 10;
  KernelArgumentList Arguments;
  Arguments.add(A).add(uint32_t{1}).addBytes(&Ten, sizeof(Ten));
  S.thenLaunch(1, 1, K, Arguments);
  const KernelArgumentList Copy = Arguments;
  S.thenLaunch(1, 1, K, Arguments.set(2, uint32_t{20}));
  S.thenLaunch(LaunchConfig(1, 1), K, Arguments.set(0, B.asSlice()));
  S.thenLaunch(1, 1, K, Copy).thenLaunch(1, 1, K, B, uint32_t{1}, uint32_t{0});
  ASSERT_OK(S.blockHostUntilDone());
  EXPECT_EQ(download(A), Words{187});
  EXPECT_EQ(download(B), Words{78});
}

TEST_P(Launch, HintsChangeNoResult) {
  const auto Data = upload(Words{1});
  ASSERT_OK(S.thenLaunch(
      LaunchConfig(1, 1).setPriority(-100).setSharedMemoryCarveout(50),
      load<Step>("step"), Data, 1, 1));
  EXPECT_EQ(download(Data), Words{4});
}

TEST_P(Launch, ManyThreadsShareAKernelAndAStream) {
  const auto K = load<Step>("step");
  runOnThreads(4, [&](unsigned Thread) {
    const auto Data = upload(Words{0});
    uint32_t Expected = 0;
    for (int I = 0; I < 200; ++I, Expected = Expected * 3 + Thread)
      S.thenLaunch(1, 1, K, Data, 1, Thread);
    EXPECT_EQ(download(Data), Words{Expected});
  });
  EXPECT_OK(S.blockHostUntilDone());
}

TEST_P(LaunchCheck, ThreadsAskForDifferentSharedSizes) {
  const auto In = upload(makeSequence<int>(2));
  const SwapLast Kernels[] = {load<SwapLast>("swapLast"),
                              load<SwapLast>("swapLast")};
  // A driver may keep a little of the limit for itself.
  const size_t Most =
      std::min<size_t>(Kernels[0].getMaxDynamicSharedBytes() - 64, 200 << 10) /
      sizeof(int);
  runOnThreads(4, [&](unsigned Thread) {
    Stream Own = makeStream();
    const auto Out = allocate<int>(2);
    for (unsigned I = 0; I < 100; ++I)
      Own.thenLaunch(2, 1, Kernels[Thread % 2], In, Out,
                     makeTile(Most / (1 + (I + Thread) % 4)));
    EXPECT_OK(Own.blockHostUntilDone());
  });
}

TEST_P(LaunchCheck, TooMuchSharedMemoryThenEnough) {
  const auto K = load<SwapLast>("swapLast");
  const auto In = upload(makeSequence<int>(2)), Out = allocate<int>(2);
  const size_t Count = K.getMaxDynamicSharedBytes() / sizeof(int);
  EXPECT_FAILURE(S.thenLaunch(2, 1, K, In, Out, makeTile(Count + 1)),
                 InvalidArgument, std::to_string((Count + 1) * sizeof(int)),
                 std::to_string(getProperties().MaxSharedBytesPerBlock));
  EXPECT_FAILURE(
      S.thenLaunch(2, 1, K, In, Out, makeTile((size_t(1) << 30) + 2)),
      InvalidArgument, "4294967304");
  EXPECT_FAILURE(S.thenLaunch(2, 1, K, In, Out, makeTile(SIZE_MAX / 4 + 3)),
                 InvalidArgument, "more than");
  EXPECT_OK(
      S.thenLaunch(2, 1, K, In, Out, makeTile(Count)).blockHostUntilDone());
}

TEST_P(LaunchCheck, DimensionsNeverWrap) {
  const auto K = load<Nothing>("nothing");
  const unsigned Threads = K.getMaxThreadsPerBlock();
  EXPECT_FAILURE(S.thenLaunch(0, 1, K), InvalidArgument, "no threads");
  EXPECT_FAILURE(S.thenLaunch({Threads, 2}, 1, K), InvalidArgument,
                 std::to_string(Threads));
  EXPECT_FAILURE(S.thenLaunch((1ULL << 32) + 1, 1, K), InvalidArgument,
                 "32 bits");
  EXPECT_FAILURE(S.thenLaunch(1, 1U << 31, K), InvalidArgument, "2147483648",
                 "2147483647");
  EXPECT_FAILURE(S.thenLaunch(1, -1, K), InvalidArgument, "negative");
  EXPECT_OK(S.thenLaunch(Threads, 1, K)
                .thenLaunch(1, {4, 0}, K)
                .blockHostUntilDone());
}

TEST_P(LaunchCheck, AnErrorNamesTheKernelAndTheLine) {
  const auto K = load<Nothing>("nothing");
  const unsigned Line = (S.thenLaunch(0, 1, K), __LINE__);
  const ErrorDetails Details = consumeAndGetDetails(S.takeError());
  EXPECT_EQ(Details.Operation, "thenLaunch");
  EXPECT_EQ(Details.KernelName, "nothing");
  EXPECT_EQ(Details.Location.Line, Line);
  EXPECT_STREQ(Details.Location.File, __FILE__);
}

TEST_P(Launch, AFailedStreamSkipsWorkUntilItsErrorIsTaken) {
  const auto K = load<Step>("step");
  const auto Data = upload(Words{1});
  S.thenLaunch(0, 1, K, Data, 1, 0)
      .thenLaunch(1, -1, K, Data, 1, 0)
      .thenLaunch(1, 1, K, Data, 1, 0);
  EXPECT_FALSE(S.isOK());
  EXPECT_FAILURE(S.blockHostUntilDone(), InvalidArgument, "no threads");
  EXPECT_FAILURE(S.takeError(), InvalidArgument, "no threads");
  ASSERT_OK(S.thenLaunch(1, 1, K, Data, 1, 1).blockHostUntilDone());
  EXPECT_EQ(download(Data), Words{4});
}

TEST_P(LaunchCheck, ObjectsOfAnotherDevice) {
  const Device Other = getOtherDevice();
  const auto Mine = load<Step>("step"),
             Theirs = must(Other.createKernel<Step>(getSpec("step")));
  const auto Here = allocate<uint32_t>(1),
             There = must(Other.allocateDeviceMemory<uint32_t>(1));
  const Event Foreign = must(Other.createEvent());
  const std::string Own = "device " + std::to_string(getProperties().Ordinal),
                    Stranger = "device " +
                               std::to_string(Other.getProperties().Ordinal);
  EXPECT_FAILURE(S.thenLaunch(1, 1, Theirs, Here, 1, 0), DeviceMismatch,
                 "the kernel", Own, Stranger);
  EXPECT_FAILURE(S.thenLaunch(1, 1, Mine, There, 1, 0), DeviceMismatch,
                 "argument 0", Own, Stranger);
  EXPECT_FAILURE(S.thenCopyD2D(Here, There), DeviceMismatch, "the destination");
  EXPECT_FAILURE(S.thenFill(There, 0), DeviceMismatch, "the destination");
  EXPECT_FAILURE(S.thenRecord(Foreign), DeviceMismatch, "the event");
  EXPECT_FAILURE(S.thenWait(Foreign), DeviceMismatch, "the event");
  EXPECT_FAILURE(Dev->synchronousCopyD2D(There, Here), DeviceMismatch,
                 "the source");
}

TEST_P(LaunchCheck, DynamicArgumentsAreChecked) {
  const auto K = load<DynamicKernel>("saxpy");
  const auto Data = allocate<float>(1);
  KernelArgumentList Arguments;
  EXPECT_FAILURE(S.thenLaunch(1, 1, K, Arguments), InvalidArgument,
                 "parameter 0 has no argument");
  EXPECT_FAILURE(S.thenLaunch(1, 1, K, Arguments.add(1.0).add(Data).add(Data)),
                 InvalidArgument, "argument 0 is double", "saxpy");
  EXPECT_OK(S.thenLaunch(1, 1, K, Arguments.set(0, 1.0F)));
  EXPECT_FAILURE(
      S.thenLaunch(1, 1, K, Arguments.set(2, Data.asSlice().slice(2))),
      InvalidArgument, "out of range");
  EXPECT_FAILURE(S.thenLaunch(1, 1, K, Arguments.set(5, 1)), InvalidArgument,
                 "argument 5", "list of 3");
  EXPECT_FAILURE(S.thenLaunch(1, 1, K, 1, Data, Data), InvalidArgument,
                 "argument 0 is int32");
}

TEST_P(LaunchCheck, Queries) {
  const auto K = load<SwapLast>("swapLast");
  const unsigned Suggested = must(K.getSuggestedBlockSize());
  EXPECT_LE(Suggested, K.getMaxThreadsPerBlock());
  EXPECT_GE(must(K.getOccupancy(Suggested)), 1U);
  EXPECT_GE(must(K.getOccupancy(1)),
            must(K.getOccupancy(1, K.getMaxDynamicSharedBytes())));
  EXPECT_FAILURE(K.getOccupancy(0), InvalidArgument, "no threads");
}

TEST_P(LaunchCheck, CooperativeGridMustBeResident) {
  const auto K = load<Nothing>("nothing");
  if (!Dev->supports(Capability::CooperativeLaunch)) {
    EXPECT_FAILURE(S.thenLaunch(LaunchConfig(1, 1).setCooperative(), K),
                   Unsupported, "cooperative");
    return;
  }
  const unsigned Most = must(K.getMaxCooperativeGridSize(64));
  EXPECT_FAILURE(S.thenLaunch(LaunchConfig(64, Most + 1).setCooperative(), K),
                 InvalidArgument, "has " + std::to_string(Most));
  EXPECT_OK(S.thenLaunch(LaunchConfig(64, Most).setCooperative(), K)
                .blockHostUntilDone());

  // What was learnt of one block must not admit a larger one.
  const unsigned Widest = K.getMaxThreadsPerBlock();
  const unsigned Fewer = must(K.getMaxCooperativeGridSize(Widest));
  EXPECT_EQ(must(K.getMaxCooperativeGridSize(64)), Most);
  EXPECT_FAILURE(
      S.thenLaunch(LaunchConfig(Widest, Fewer + 1).setCooperative(), K),
      InvalidArgument, "has " + std::to_string(Fewer));
}

TEST_P(LaunchCheck, ClusterMustDivideTheGrid) {
  const auto K = load<Nothing>("nothing");
  if (!Dev->supports(Capability::Clusters)) {
    EXPECT_FAILURE(S.thenLaunch(LaunchConfig(1, 4).setClusterSize(2), K),
                   Unsupported, "cluster");
    return;
  }
  EXPECT_FAILURE(S.thenLaunch(LaunchConfig(1, 5).setClusterSize(2), K),
                 InvalidArgument, "does not divide");
  EXPECT_OK(S.thenLaunch(LaunchConfig(1, 4).setClusterSize(2), K)
                .blockHostUntilDone());
}

} // namespace
} // namespace streamexecutor::conformance
