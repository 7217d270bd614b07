//===- ExportTest.cpp - Exported images of each version -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/opencl/Fixture.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/xxhash.h"

namespace streamexecutor::conformance {
namespace {

using OpenCLExport = OpenCLTest;

std::string wrapBinary(char Version, llvm::StringRef Contents) {
  char Hash[8];
  llvm::support::endian::write64le(Hash, llvm::xxHash64(Contents));
  return std::string("\x7FSECLB0") + Version + std::string(Hash, 8) +
         Contents.str();
}

TEST_F(OpenCLExport, AnImageOfVersionOneStillRuns) {
  const std::string Exported =
      must(must(Dev->loadModule(KernelsOpenCL)).exportImage());
  const llvm::StringRef Binary =
      llvm::StringRef(Exported).drop_front(16).split('\0').second;
  const Module M = must(Dev->loadModule(wrapBinary('1', Binary)));
  const auto X = upload(*Dev, std::vector<float>{2});
  Stream S = must(Dev->createStream());
  ASSERT_OK(S.thenLaunch(1, 1, must(M.getKernel<Saxpy>("saxpy")), 3, X, X));
  EXPECT_EQ(download(*Dev, X)[0], 8);

  EXPECT_FAILURE(Dev->loadModule(wrapBinary('3', Binary)), Unsupported,
                 "later release");
  EXPECT_FAILURE(Dev->loadModule(Exported.substr(0, Exported.size() - 1)),
                 InvalidArgument, "damaged");
}

} // namespace
} // namespace streamexecutor::conformance
