//===- DryRunTest.cpp - The platform that runs nothing --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "streamexecutor/platforms/dry-run/DryRun.h"
#include "Conformance/Kernels.h"
#include "Conformance/Testing.h"

namespace streamexecutor::conformance {
namespace {

constexpr size_t GiB = size_t(1) << 30;

class DryRun : public testing::Test {
protected:
  const std::unique_ptr<PlatformDevice> Backend = dryrun::createDevice();
  const Device Dev{Backend.get()};
  Stream S = must(Dev.createStream());
};

TEST_F(DryRun, ReportsSeventyGiBAndWritesNothing) {
  std::vector<float> Host = {1, 2};
  {
    const auto X = must(Dev.allocateDeviceMemory<float>(70 * GiB / 4));
    EXPECT_FAILURE(Dev.allocateDeviceMemory<char>(11 * GiB), OutOfMemory,
                   "in use");
    S.thenLaunch(256, 4, must(Dev.createKernel<Saxpy>(getSpec("saxpy"))), 2, X,
                 X)
        .thenCopyD2H(X, Host, 2);
    ASSERT_OK(S.blockHostUntilDone());
  }
  EXPECT_EQ(Host, (std::vector<float>{1, 2}));
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  must(dryrun::getReport(Dev)).print(OS);
  EXPECT_EQ(Text, "allocate, 75161927680 bytes\n"
                  "stream 1: launch saxpy, grid 4x1x1, block 256x1x1\n"
                  "stream 1: copy to host, 8 bytes\n"
                  "stream 1: synchronize\n"
                  "free, 75161927680 bytes\n"
                  "peak device memory: 75161927680 bytes\n");
}

TEST_F(DryRun, OutOfMemoryEmptiesEveryCache) {
  Stream Other = must(Dev.createStream());
  for (Stream *Owner : {&S, &Other})
    EXPECT_OK(Owner->thenFill(must(Owner->allocate<char>(30 * GiB)), 0));
  EXPECT_EQ(must(dryrun::getReport(Dev)).DeviceBytesInUse, 60 * GiB);
  EXPECT_OK(Dev.allocateDeviceMemory<char>(75 * GiB));
  EXPECT_EQ(Other.getCacheStatistics().BytesHeld, 0U);
}

TEST_F(DryRun, CacheFillsTheDeviceToTheLastByte) {
  const auto First = must(S.allocate<char>(41 * GiB));
  EXPECT_EQ(S.getCacheStatistics().BytesInUse, 41 * GiB);
  const auto Odd = must(Dev.allocateDeviceMemory<char>(GiB / 2));
  EXPECT_OK(S.allocate<char>(38 * GiB + GiB / 2));
}

TEST_F(DryRun, BufferIsNoImage) {
  const Module M =
      must(Dev.loadModule("kernel void k(read_only image2d_t picture) {}"));
  EXPECT_FAILURE(M.getKernel<Locate>("k"), InvalidArgument, "image2d_t");
}

TEST(DryRunDescription, IsReadFromJSON) {
  using dryrun::DeviceDescription;
  const auto Backend = dryrun::createDevice(must(DeviceDescription::parse(
      "\xEF\xBB\xBF{\"MaxThreadsPerBlock\": 128}\r\n")));
  const Device Small(Backend.get());
  EXPECT_FAILURE(
      must(Small.createStream())
          .thenLaunch(256, 1,
                      must(Small.createKernel<Nothing>(getSpec("nothing")))),
      InvalidArgument, "128");
  EXPECT_FAILURE(DeviceDescription::parse("{\"Threads\": 1}"), InvalidArgument,
                 "Threads");
  EXPECT_FAILURE(DeviceDescription::parse("{\"MaxThreadsPerBlock\": -1}"),
                 InvalidArgument, "MaxThreadsPerBlock");
  EXPECT_FAILURE(DeviceDescription::parse(std::string(1 << 20, '[')),
                 InvalidArgument, "limit");
}

TEST(DryRunDescription, NewerDeviceSkipsAnArchitectureSpecificText) {
  const auto Backend = dryrun::createDevice(must(
      dryrun::DeviceDescription::parse("{\"ComputeCapabilityMajor\": 10}")));
  const std::string Portable = makePTX(".entry k() { ret; }", "sm_80", "7.0"),
                    Specific = makePTX(".entry k(.param .u32 p) { ret; }",
                                       "sm_90a", "8.0");
  MultiKernelLoaderSpec Spec;
  Spec.addCUDAPTXInMemory(
      "k", {{{9, 0}, Specific.c_str()}, {{8, 0}, Portable.c_str()}});
  const Device Newer(Backend.get());
  EXPECT_OK(Newer.createKernel<Nothing>(Spec));
  EXPECT_FAILURE(Newer.loadModule(Specific), Unsupported, "sm_90a");
}

} // namespace
} // namespace streamexecutor::conformance
