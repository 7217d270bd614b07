//===- QueryTest.cpp - What the platform asks the driver ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CPU/BareKernel.h"
#include "CPU/BareStream.h"
#include "platforms/cuda/Fixture.h"
#include "llvm/Support/Regex.h"

namespace streamexecutor::conformance {
namespace {

using CUDAQuery = CUDABackendTest;

TEST_F(CUDAQuery, StreamsOfEveryKindArePolledFromAnyThread) {
  for (CUstream Raw :
       {RawStream, CUstream(), CU_STREAM_LEGACY, CU_STREAM_PER_THREAD}) {
    SCOPED_TRACE(Raw);
    BareStream Borrowed(*Backend, BareStream::describe(Raw));
    Borrowed.hold();
    EXPECT_FALSE(must(Borrowed.query()));
    runOnThreads(1, [&](unsigned) { EXPECT_FALSE(must(Borrowed.query())); });
    Borrowed.release();
    runOnThreads(1, [&](unsigned) { Borrowed.pollUntilDone(); });
  }
}

TEST_F(CUDAQuery, PollingLeavesACaptureValid) {
  BareStream Captured(*Backend), Other(*Backend);
  const auto Raw = static_cast<CUstream>(Captured.lend());
  ASSERT_EQ(SE_DRIVER(cuStreamBeginCapture,
                      10010)(Raw, CU_STREAM_CAPTURE_MODE_GLOBAL),
            CUDA_SUCCESS);
  EXPECT_FAILURE(Captured.query(), Unsupported, "being captured");
  EXPECT_TRUE(must(Other.query()));
  CUgraph Result = nullptr;
  ASSERT_EQ(SE_DRIVER(cuStreamEndCapture, 10000)(Raw, &Result), CUDA_SUCCESS);
  EXPECT_OK(Driver.cuGraphDestroy(Result));
}

TEST_F(CUDAQuery, FreeMemoryCountsWhatTheHeapKeeps) {
  // Other processes may use a real GPU.
  SKIP_WITHOUT_FAKE();
  for (const bool HasPools : {true, false}) {
    getFake()->setHasPools(HasPools);
    const auto Opened = must(Devices->openDevice(0));
    getFake()->setHasPools(true);
    const uint64_t Before = must(Opened->getFreeMemory());
    void *Memory = must(Opened->allocate(SE_OBJECT_DEVICE_MEMORY, 1 << 20));
    EXPECT_EQ(must(Opened->getFreeMemory()), Before - (1 << 20));
    Opened->destroy(SE_OBJECT_DEVICE_MEMORY, Memory);
    EXPECT_EQ(must(Opened->getFreeMemory()), Before);
  }
}

TEST_F(CUDAQuery, ClusterOccupancyRaisesTheFunctionsLimits) {
  const SE_DeviceProperties &P = Backend->getProperties();
  if (P.MaxBlocksPerCluster < 16)
    GTEST_SKIP() << "it needs clusters of 16 blocks";
  BareKernel K(*Backend, SE_IMAGE_PTX,
               makePTX(".entry k() { ret; }", "sm_90", "8.0"));
  auto Arguments = makeStruct<SE_Arguments>();
  Arguments.SharedBytes = 100 << 10;
  K.Launch.Arguments = &Arguments;
  K.Launch.Block[0] = 128;
  K.Launch.Grid[0] = 2;
  const uint32_t Pairs = must(Backend->getClusterOccupancy(K.Launch));
  EXPECT_GT(Pairs, 0U);
  EXPECT_LE(Pairs, P.MultiprocessorCount);

  Arguments.SharedBytes = 50 << 10;
  K.Launch.Grid[0] = 16;
  const uint32_t Large = must(Backend->getClusterOccupancy(K.Launch));
  EXPECT_GT(Large, 0U);
  EXPECT_LT(Large, Pairs);
}

TEST_F(CUDAQuery, DeviceAndManagedAddressesAreOnTheDevice) {
  constexpr size_t Bytes = 2 << 20;
  int Ordinary = 0;
  EXPECT_FALSE(must(Backend->isDeviceAddress(&Ordinary, sizeof(Ordinary))));
  for (const SE_ObjectKind Kind :
       {SE_OBJECT_DEVICE_MEMORY, SE_OBJECT_MANAGED_MEMORY,
        SE_OBJECT_HOST_MEMORY}) {
    SCOPED_TRACE(Kind);
    auto *Memory = static_cast<char *>(must(Backend->allocate(Kind, Bytes)));
    EXPECT_EQ(must(Backend->isDeviceAddress(Memory + 8, Bytes - 8)),
              Kind != SE_OBJECT_HOST_MEMORY);
    if (Kind != SE_OBJECT_HOST_MEMORY) {
      EXPECT_FAILURE(Backend->isDeviceAddress(Memory + 8, Bytes),
                     InvalidArgument, "ends after");
    }
    Backend->destroy(Kind, Memory);
  }
}

TEST_F(CUDAQuery, AnotherGPUsAddressIsAMismatch) {
  if (Driver.DeviceCount < 2)
    GTEST_SKIP() << "it needs two GPUs";
  const auto Other = must(Devices->openDevice(1));
  void *Memory = must(Other->allocate(SE_OBJECT_DEVICE_MEMORY, 4));
  EXPECT_FAILURE(Backend->isDeviceAddress(Memory, 4), DeviceMismatch,
                 "device 1");
  Other->destroy(SE_OBJECT_DEVICE_MEMORY, Memory);
}

TEST_F(CUDAQuery, TheDeviceIsIdentified) {
  const SE_DeviceProperties &P = Backend->getProperties();
  EXPECT_GT(P.L2CacheBytes, 0U);
  EXPECT_LT(llvm::count(P.UUID, 0), 16);
  EXPECT_TRUE(llvm::Regex("^[0-9a-f]{4,}:[0-9a-f]{2}:[0-9a-f]{2}\\.[0-7]$")
                  .match(P.PCIAddress))
      << P.PCIAddress;
}

TEST_F(CUDAQuery, AKernelsStackIsItsLocalMemory) {
  SKIP_ON_FAKE();
  const BareKernel K(*Backend, SE_IMAGE_PTX, makePTX(R"(
    .entry k(.param .u64 p) {
      .local .u32 table[256]; .reg .u32 %v; .reg .u64 %p, %at, %table;
      ld.param.u64 %p, [p]; mov.u64 %table, table;
      ld.global.u64 %at, [%p]; add.u64 %at, %at, %table;
      st.local.u32 [%at], 1;
      ld.global.u64 %at, [%p+8]; add.u64 %at, %at, %table;
      ld.local.u32 %v, [%at]; st.global.u32 [%p], %v;
    })"));
  EXPECT_GE(K.Info.LocalBytesPerThread, 1024U);
}

} // namespace
} // namespace streamexecutor::conformance
