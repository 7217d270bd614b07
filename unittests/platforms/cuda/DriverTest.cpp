//===- DriverTest.cpp - What the driver itself does -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Context.h"
#include "platforms/cuda/Fixture.h"
#include "platforms/cuda/KnownRange.h"

#include <map>
#include <set>

namespace streamexecutor::conformance {
namespace {

using CUDADriver = CUDATest;

TEST_F(CUDADriver, SharedLimitBelongsToOneFunctionAndCanShrink) {
  constexpr auto Limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  CUfunction First = loadRaw("nothing"), Second = loadRaw("nothing");
  EXPECT_EQ(launchRaw(First, RawStream, 1, 48 << 10), CUDA_SUCCESS);
  EXPECT_EQ(launchRaw(First, RawStream, 1, 64 << 10), CUDA_ERROR_INVALID_VALUE);
  ASSERT_OK(Driver.cuFuncSetAttribute(First, Limit, 64 << 10));
  EXPECT_EQ(launchRaw(First, RawStream, 1, 64 << 10), CUDA_SUCCESS);
  EXPECT_EQ(launchRaw(Second, RawStream, 1, 64 << 10),
            CUDA_ERROR_INVALID_VALUE);
  ASSERT_OK(Driver.cuFuncSetAttribute(First, Limit, 50 << 10));
  EXPECT_EQ(launchRaw(First, RawStream, 1, 64 << 10), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(
      Driver.cuFuncSetAttribute.Raw(
          First, Limit,
          static_cast<int>(Dev->getProperties().MaxSharedBytesPerBlock + 1)),
      CUDA_ERROR_INVALID_VALUE);
}

TEST_F(CUDADriver, RefusesTextAsPeopleSaveIt) {
  auto Load = [](const std::string &Text) {
    CUmodule Loaded = nullptr;
    return Driver.cuModuleLoadDataEx.Raw(&Loaded, Text.c_str(), 0, nullptr,
                                         nullptr);
  };
  EXPECT_EQ(Load("\xEF\xBB\xBF" + makePTX("")), CUDA_ERROR_INVALID_IMAGE);
  EXPECT_EQ(Load(makePTX("// \xC3\xA9\n")), CUDA_ERROR_INVALID_PTX);
  EXPECT_EQ(Load(makePTX("", "sm_50", "99.9")),
            CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
}

TEST_F(CUDADriver, TakesPTXUpToItsOwnVersion) {
  const std::map<int, std::pair<const char *, const char *>> Edges = {
      {12000, {"8.0", "8.1"}},
      {12040, {"8.4", "8.5"}},
      {12080, {"8.7", "8.8"}},
      {13000, {"9.0", "9.1"}}};
  if (!Edges.count(Driver.Version))
    GTEST_SKIP() << "this driver's latest PTX is not known";
  const auto [Latest, Next] = Edges.at(Driver.Version);
  EXPECT_OK(Dev->loadModule(makePTX("", "sm_50", Latest)));
  EXPECT_FAILURE(Dev->loadModule(makePTX("", "sm_50", Next)), Unsupported,
                 "cuModuleLoadDataEx", Next);
}

TEST_F(CUDADriver, RefusesPTXForALaterGPU) {
  if (Driver.Version < 12080 ||
      Dev->getProperties().ComputeCapabilityMajor >= 10)
    GTEST_SKIP() << "it needs a driver that knows a later GPU than this";
  CUmodule Loaded = nullptr;
  EXPECT_EQ(Driver.cuModuleLoadDataEx.Raw(
                &Loaded,
                makePTX(".entry a() { ret; }", "sm_100", "8.7").c_str(), 0,
                nullptr, nullptr),
            CUDA_ERROR_INVALID_PTX);
}

TEST_F(CUDADriver, PinnedAgainIsAnotherRange) {
  std::vector<char> Bytes(256);
  std::set<unsigned long long> Ids;
  for (int I = 0; I < 2; ++I) {
    ASSERT_OK(Driver.cuMemHostRegister(Bytes.data(), Bytes.size(), 0));
    Ids.insert(must(cuda::findRange(Bytes.data())).Id);
    ASSERT_OK(Driver.cuMemHostUnregister(Bytes.data()));
  }
  EXPECT_EQ(Ids.size(), 2U);
}

TEST_F(CUDADriver, WaitsAndPeerCopiesSpoilACapture) {
  const OwnContext Other;
  const auto Data = upload(*Dev, Words(2));
  cuda::OwnedStream Idle;
  ASSERT_OK(Idle.create(Driver.cuStreamCreate, CU_STREAM_NON_BLOCKING));
  CUgraph Captured = nullptr;
  for (const bool Copies : {true, false}) {
    ASSERT_EQ(SE_DRIVER(cuStreamBeginCapture,
                        10010)(RawStream, CU_STREAM_CAPTURE_MODE_GLOBAL),
              CUDA_SUCCESS);
    EXPECT_EQ(Copies ? Driver.cuMemcpyPeerAsync.Raw(
                           getPointer(Data), getCurrentContext(),
                           getPointer(Data) + 4, Other.get(), 4, RawStream)
                     : Driver.cuStreamSynchronize.Raw(Idle.get()),
              CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    EXPECT_EQ(SE_DRIVER(cuStreamEndCapture, 10000)(RawStream, &Captured),
              CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  }
}

TEST_F(CUDADriver, RefusesWhatIsEmpty) {
  CUdeviceptr Address = 0;
  EXPECT_EQ(launchRaw(loadRaw("nothing"), RawStream, 0),
            CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(Driver.cuMemAlloc.Raw(&Address, 0), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(CUDADriver, PinnedRangesHaveEdges) {
  std::vector<char> Bytes(256);
  const auto Data = must(Dev->allocateDeviceMemory<char>(256));
  ASSERT_OK(Driver.cuMemHostRegister(Bytes.data(), 128, 0));
  EXPECT_EQ(Driver.cuMemHostRegister.Raw(&Bytes[64], 128, 0),
            CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
  EXPECT_EQ(
      Driver.cuMemcpyHtoDAsync.Raw(cuda::toDevicePointer(Data.getHandle()),
                                   Bytes.data(), 256, RawStream),
      CUDA_ERROR_INVALID_VALUE);
  EXPECT_OK(Driver.cuMemHostUnregister(Bytes.data()));
}

TEST_F(CUDADriver, FunctionBelongsToItsContext) {
  CUfunction Function = loadRaw("nothing");
  const OwnContext Other;
  const cuda::ContextScope Scope(Other.get());
  cuda::OwnedStream Foreign;
  ASSERT_OK(Foreign.create(Driver.cuStreamCreate, CU_STREAM_NON_BLOCKING));
  EXPECT_EQ(launchRaw(Function, Foreign.get()), CUDA_ERROR_INVALID_HANDLE);
}

TEST_F(CUDADriver, AllocatingOrWaitingSpoilsACapture) {
  CUdeviceptr Address = 0;
  CUgraph Captured = nullptr;
  for (const bool Allocates : {true, false}) {
    ASSERT_EQ(SE_DRIVER(cuStreamBeginCapture,
                        10010)(RawStream, CU_STREAM_CAPTURE_MODE_GLOBAL),
              CUDA_SUCCESS);
    EXPECT_EQ(Allocates ? Driver.cuMemAlloc.Raw(&Address, 8)
                        : Driver.cuStreamSynchronize.Raw(RawStream),
              CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    EXPECT_EQ(SE_DRIVER(cuStreamEndCapture, 10000)(RawStream, &Captured),
              CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  }
}

} // namespace
} // namespace streamexecutor::conformance
