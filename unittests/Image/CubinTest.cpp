//===- CubinTest.cpp - Which binaries a device takes ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Image/Cubin.h"
#include "Conformance/Kernels.h"
#include "Image/Image.h"
#include "PTX/Toolkit.h"
#include "streamexecutor/platforms/dry-run/DryRun.h"

#include <elf.h>

namespace streamexecutor::conformance {
namespace {

class CompiledCubin : public testing::Test {
protected:
  void SetUp() override {
    if (!hasAssembler())
      GTEST_SKIP() << "there is no ptxas for PTX 9.0";
  }

  static std::string assemble(const std::string &Target,
                              const std::string &Directives = "") {
    return must(compileWith(
        "ptxas",
        makePTX(".entry k() " + Directives + " { ret; }", Target, "9.0"),
        {"-arch=" + Target}));
  }

  static std::string listTakers(const std::string &Binary) {
    std::string Takers;
    for (const unsigned Device : {90, 100, 103, 110, 120})
      if (!llvm::errorToBool(
              findCUDACode(Binary, Device / 10, Device % 10).takeError()))
        Takers += (Takers.empty() ? "" : " ") + std::to_string(Device);
    return Takers;
  }
};

TEST_F(CompiledCubin, RunsWhereItsSuffixAllows) {
  EXPECT_EQ(listTakers(assemble("sm_90a")), "90");
  EXPECT_EQ(listTakers(assemble("sm_100")), "100 103");
  EXPECT_EQ(listTakers(assemble("sm_100f")), "100 103");
  EXPECT_EQ(listTakers(assemble("sm_100a")), "100");
  EXPECT_FAILURE(findCUDACode(assemble("sm_100a"), 10, 3), Unsupported,
                 "[sm_100a]", "10.3");
}

TEST_F(CompiledCubin, AFatbinsEntriesHaveSuffixesToo) {
  if (!llvm::sys::findProgramByName("nvcc"))
    GTEST_SKIP() << "there is no nvcc";
  auto Pack = [](const std::string &Number, const std::string &Code) {
    return must(compileWith(
        "nvcc", makePTX(".entry k() { ret; }", "sm_" + Number, "9.0"),
        {"-fatbin", "-gencode",
         "arch=compute_" + Number + ",code=" + Code + Number}));
  };
  EXPECT_EQ(listTakers(Pack("100a", "sm_")), "100");
  EXPECT_EQ(listTakers(Pack("100f", "sm_")), "100 103");
  EXPECT_EQ(listTakers(Pack("90a", "compute_")), "90");
  EXPECT_EQ(listTakers(Pack("100f", "compute_")), "100 103");
  EXPECT_EQ(listTakers(Pack("100", "compute_")), "100 103 110 120");
}

TEST_F(CompiledCubin, ADryRunChecksItsRequiredCluster) {
  const std::unique_ptr<PlatformDevice> Backend = dryrun::createDevice();
  const Device Dev(Backend.get());
  const auto K =
      must(must(Dev.loadModule(assemble("sm_90", ".reqnctapercluster 4")))
               .getKernel<Nothing>("k"));
  Stream S = must(Dev.createStream());
  EXPECT_OK(S.thenLaunch(1, 8, K));
  EXPECT_FAILURE(S.thenLaunch(1, 6, K), InvalidArgument, "cluster of 4x1x1");
}

/// The flags are those that ptxas 12.8 writes.
TEST(CubinHeader, OlderToolkitsMarkASuffixInTheFlags) {
  auto Read = [](uint8_t Version, uint32_t Flags) {
    Elf64_Ehdr Header = {};
    Header.e_ident[EI_ABIVERSION] = Version;
    Header.e_flags = Flags;
    const CUDAArchitecture A = getCubinArchitecture(
        {reinterpret_cast<const char *>(&Header), sizeof(Header)});
    return std::tuple(A.Major, A.Minor, A.Suffix);
  };
  EXPECT_EQ(Read(7, 0x5A055A), std::tuple(9U, 0U, '\0'));
  EXPECT_EQ(Read(7, 0x5A0D5A), std::tuple(9U, 0U, 'a'));
  EXPECT_EQ(Read(8, 0x6006402), std::tuple(10U, 0U, '\0'));
  EXPECT_EQ(Read(8, 0x600780A), std::tuple(12U, 0U, 'a'));
}

} // namespace
} // namespace streamexecutor::conformance
