//===- BinaryTest.cpp - Cubins and fatbins from nvcc ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Support/Files.h"
#include "platforms/cuda/Fixture.h"
#include "streamexecutor/platforms/dry-run/DryRun.h"
#include "llvm/Support/Path.h"

namespace streamexecutor::conformance {
namespace {

std::string readBinary(const char *Name) {
  const std::string Self = llvm::sys::fs::getMainExecutable(nullptr, nullptr);
  return must(readFile(llvm::sys::path::parent_path(Self) + "/../data/" + Name))
      ->getBuffer()
      .str();
}

using CUDABinary = CUDATest;

TEST_F(CUDABinary, FatbinRuns) {
  SKIP_ON_FAKE();
  const std::string Bytes = readBinary("portable.fatbin");
  MultiKernelLoaderSpec Spec;
  Spec.addCUDAFatbinInMemory("answer", Bytes.data());
  const auto K = must(Dev->createKernel<Locate>(Spec));
  EXPECT_GT(K.getRegistersPerThread(), 0U);
  const auto Out = upload(*Dev, Words{0});
  EXPECT_OK(S.thenLaunch(1, 1, K, Out));
  EXPECT_EQ(download(*Dev, Out), Words{42});
  EXPECT_FAILURE(must(Dev->loadModule(Bytes)).getKernel("question"),
                 InvalidArgument, "answer");
}

TEST_F(CUDABinary, TruncatedFatbinIsRefused) {
  const std::string Bytes = readBinary("portable.fatbin");
  for (const size_t Kept : {size_t(8), size_t(40), Bytes.size() - 1})
    EXPECT_FAILURE(Dev->loadModule(Bytes.substr(0, Kept)), InvalidArgument,
                   "truncated");
}

TEST(CUDABinaryDryRun, TakesTheCodeThatTheDeviceWould) {
  const auto
      Hopper = dryrun::createDevice(),
      Turing = dryrun::createDevice(must(dryrun::DeviceDescription::parse(
          R"({"ComputeCapabilityMajor": 7, "ComputeCapabilityMinor": 5})")));
  const Device New(Hopper.get()), Old(Turing.get());
  EXPECT_FAILURE(New.loadModule(readBinary("turing.cubin")), Unsupported,
                 "sm_75", "9.0");
  EXPECT_OK(New.loadModule(readBinary("portable.fatbin")));
  for (const Module &M : {must(Old.loadModule(readBinary("turing.cubin"))),
                          must(Old.loadModule(readBinary("portable.fatbin"))),
                          must(New.loadModule(readBinary("text.fatbin")))}) {
    EXPECT_OK(M.getKernel<Locate>("answer"));
    EXPECT_OK(M.getKernel<Nothing>("idle"));
    EXPECT_FAILURE(M.getKernel<Step>("answer"), InvalidArgument, "argument 1");
    EXPECT_FAILURE(M.getKernel("question"), InvalidArgument, "answer");
  }
}

} // namespace
} // namespace streamexecutor::conformance
