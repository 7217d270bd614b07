//===- CheckCommandTest.cpp - Asking before a command ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CPU/BareKernel.h"
#include "Support/Structs.h"
#include "platforms/opencl/Fixture.h"

#include <vector>

namespace streamexecutor::conformance {
namespace {

using OpenCLCheck = OpenCLTest;

/// Checking the launch and making it must both fail, and in the same way.
void expectLaunchRefused(BareKernel &K, ErrorKind Kind, const char *Phrase) {
  EXPECT_TRUE(checkFailure(K.check(), Kind, {Phrase}));
  EXPECT_TRUE(checkFailure(K.run(), Kind, {Phrase}));
}

TEST_F(OpenCLCheck, RunsNothingAndRefusesAMisalignedSlice) {
  const auto Data = upload(*Dev, std::vector<int>(2));
  SE_Memory Memory = {must(opencl::getNative(Data)), 0, sizeof(int)};
  BareKernel K(Dev->getPlatformDevice(), SE_IMAGE_OPENCL_C,
               "kernel void k(global int *p) { ++*p; }");
  K.pass(Memory);
  EXPECT_OK(K.check());
  EXPECT_OK(K.run());
  Memory.Offset = sizeof(int);
  expectLaunchRefused(K, ErrorKind::Unsupported, "alignment");
  EXPECT_EQ(download(*Dev, Data), (std::vector<int>{1, 0}));
}

TEST_F(OpenCLCheck, RefusesASizeThatTheDriverRefuses) {
  BareKernel K(Dev->getPlatformDevice(), SE_IMAGE_OPENCL_C,
               "kernel void k(int n) {}");
  const int64_t TooWide = 0;
  K.pass(TooWide);
  expectLaunchRefused(K, ErrorKind::InvalidArgument, "argument 0");
}

TEST_F(OpenCLCheck, RefusesCopiesThatOpenCLForbids) {
  PlatformDevice &Backend = Dev->getPlatformDevice();
  const opencl::OwnedBuffer Parent = createBuffer(2 * Alignment,
                                                  CL_MEM_HOST_READ_ONLY),
                            Part =
                                createSubBuffer(Parent, {Alignment, Alignment});
  const auto Whole = must(
                 opencl::borrowMemory<char>(*Dev, Parent.get(), 2 * Alignment)),
             Half =
                 must(opencl::borrowMemory<char>(*Dev, Part.get(), Alignment));
  std::vector<char> Host(8);
  auto Check = [&](SE_CopyDirection Direction, SE_Memory From, SE_Memory To) {
    const SE_Copy Copy = {sizeof(SE_Copy), Direction, From, To,
                          {8, 1, 1},       {},        {}};
    auto Command = makeStruct<SE_Command>();
    Command.Copy = &Copy;
    return Backend.checkCommand(Command);
  };
  const SE_Memory OnHost = {Host.data(), 0, 8}, InPart = {Part.get(), 0, 8};
  EXPECT_OK(Check(SE_COPY_DEVICE_TO_HOST, InPart, OnHost));
  EXPECT_FAILURE(Check(SE_COPY_HOST_TO_DEVICE, OnHost, {Parent.get(), 0, 8}),
                 InvalidArgument, "let the host write");
  EXPECT_OK(Check(SE_COPY_DEVICE_TO_DEVICE, {Parent.get(), Alignment - 8, 8},
                  InPart));
  EXPECT_FAILURE(
      Check(SE_COPY_DEVICE_TO_DEVICE, {Parent.get(), Alignment - 7, 8}, InPart),
      InvalidArgument, "overlap");
  EXPECT_FAILURE(must(Dev->createStream())
                     .thenCopyD2D(Whole.asSlice().slice(Alignment), Half),
                 InvalidArgument, "overlap");
}

TEST_F(OpenCLOnCPU, PoCLIsRefusedMoreBlocksThanItCounts) {
  if (!getPoCLVersion())
    GTEST_SKIP() << "the driver is not PoCL";
  BareKernel K(Dev->getPlatformDevice(), SE_IMAGE_OPENCL_C,
               "kernel void k() {}");
  setExtents(K.Launch.Grid, 65537, 65535, 1);
  EXPECT_OK(K.check());
  setExtents(K.Launch.Grid, 65536, 32768, 2);
  expectLaunchRefused(K, ErrorKind::InvalidArgument, "limit of 4294967295");
}

} // namespace
} // namespace streamexecutor::conformance
