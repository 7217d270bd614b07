//===- ModelTest.cpp - What a dry run answers from its model --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CPU/BareKernel.h"
#include "Conformance/Kernels.h"
#include "streamexecutor/platforms/dry-run/DryRun.h"

namespace streamexecutor::conformance {
namespace {

class DryRunModel : public testing::Test {
protected:
  const std::unique_ptr<PlatformDevice> Backend = dryrun::createDevice();
};

TEST_F(DryRunModel, ManagedMemoryIsRealAndCountsAsTheDevices) {
  const uint64_t Total = Backend->getProperties().TotalMemoryBytes;
  void *Memory = must(Backend->allocate(SE_OBJECT_MANAGED_MEMORY, 100));
  std::fill_n(static_cast<volatile char *>(Memory), 100, 1);
  EXPECT_EQ(must(Backend->getFreeMemory()), Total - 100);
  EXPECT_FAILURE(Backend->allocate(SE_OBJECT_MANAGED_MEMORY, Total),
                 OutOfMemory, "in use");
  Backend->destroy(SE_OBJECT_MANAGED_MEMORY, Memory);
  EXPECT_EQ(must(Backend->getFreeMemory()), Total);
}

TEST_F(DryRunModel, AllocationsAreOnTheDeviceToTheirEnds) {
  int Ordinary = 0;
  for (const SE_ObjectKind Kind :
       {SE_OBJECT_DEVICE_MEMORY, SE_OBJECT_MANAGED_MEMORY}) {
    auto *Memory = static_cast<char *>(must(Backend->allocate(Kind, 100)));
    EXPECT_TRUE(must(Backend->isDeviceAddress(Memory + 8, 92)));
    EXPECT_FAILURE(Backend->isDeviceAddress(Memory + 8, 93), InvalidArgument,
                   "ends after 92");
    EXPECT_FALSE(must(Backend->isDeviceAddress(&Ordinary, 4)));
    Backend->destroy(Kind, Memory);
  }
}

TEST_F(DryRunModel, AVariableIsOnTheDeviceWhileItsModuleLasts) {
  const std::string Text = makePTX(".global .u32 v;");
  auto Loaded = makeStruct<SE_ModuleInfo>();
  must(Backend->loadModule(
      {sizeof(SE_Image), SE_IMAGE_PTX, Text.c_str(), Text.size()}, Loaded));
  SE_Memory Variable = {};
  EXPECT_OK(Backend->getVariable(Loaded.Handle, "v", Variable));
  EXPECT_TRUE(must(Backend->isDeviceAddress(Variable.Handle, 4)));
  Backend->destroy(SE_OBJECT_MODULE, Loaded.Handle);
  EXPECT_FAILURE(Backend->isDeviceAddress(Variable.Handle, 4), InvalidArgument,
                 "no live allocation");
}

TEST_F(DryRunModel, ClustersShareTheBlocksThatFit) {
  BareKernel K(*Backend, SE_IMAGE_PTX, makePTX(".entry k() { ret; }"));
  auto Arguments = makeStruct<SE_Arguments>();
  K.Launch.Arguments = &Arguments;
  setExtents(K.Launch.Block, 32, 16, 1);
  setExtents(K.Launch.Grid, 4, 2, 1);
  EXPECT_EQ(must(Backend->getClusterOccupancy(K.Launch)), 132U * 4 / 8);
  Arguments.SharedBytes = 200 << 10;
  EXPECT_EQ(must(Backend->getClusterOccupancy(K.Launch)), 132U / 8);
}

TEST_F(DryRunModel, ADescriptionMayGiveTheCachesSize) {
  auto Read = [](const char *JSON) {
    return must(dryrun::DeviceDescription::parse(JSON)).Properties.L2CacheBytes;
  };
  EXPECT_EQ(Read("{}"), 50U << 20);
  EXPECT_EQ(Read(R"({"L2CacheBytes": 4096})"), 4096U);
}

} // namespace
} // namespace streamexecutor::conformance
