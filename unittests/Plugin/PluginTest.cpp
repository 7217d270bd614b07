//===- PluginTest.cpp - Finding and loading plugins -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Kernels.h"
#include "Conformance/Testing.h"
#include "Support/Files.h"
#include "streamexecutor/PlatformDevice.h"
#include "streamexecutor/platforms/host/HostPlatformDevice.h"
#include "llvm/Support/Path.h"

namespace streamexecutor::conformance {
namespace {

std::string getTestPlugin(llvm::StringRef Name) {
  const std::string Program =
      llvm::sys::fs::getMainExecutable(nullptr, nullptr);
  return (llvm::sys::path::parent_path(Program) +
          "/../test-plugins/streamexecutor-" + Name + ".so")
      .str();
}

struct PluginPath {
  explicit PluginPath(const std::string &Path) {
    setenv("SE_PLUGIN_PATH", Path.c_str(), 1);
  }
  ~PluginPath() { unsetenv("SE_PLUGIN_PATH"); }
};

TEST(Plugin, ShorterTableWorksFromManyThreads) {
  const PluginPath Path(
      "/no/such/place:" +
      llvm::sys::path::parent_path(getTestPlugin("short")).str());
  Platform *Found[8] = {};
  runOnThreads(8, [&](unsigned I) {
    Found[I] = must(PlatformManager::getPlatformByName("Short"));
  });
  EXPECT_EQ(std::count(Found, Found + 8, Found[0]), 8);
  EXPECT_EQ(must(PlatformManager::loadPlugin(getTestPlugin("short"))),
            Found[0]);

  const Device Dev = must(Found[0]->getDevice(0));
  std::vector<int> Values(4);
  EXPECT_OK(Dev.registerHostMemory<int>(Values));
  EXPECT_EQ(
      must(must(Dev.createKernel<Nothing>(getSpec("nothing"))).getOccupancy(1)),
      1U);
}

TEST(Plugin, FlawsAreNamedWithThePath) {
  EXPECT_FAILURE(PlatformManager::loadPlugin(getTestPlugin("future")),
                 DriverUnavailable, "streamexecutor-future.so", "ABI 2.0",
                 "ABI 1.");
  EXPECT_FAILURE(PlatformManager::loadPlugin(getTestPlugin("partial")),
                 DriverUnavailable, "streamexecutor-partial.so",
                 "required entry");
  EXPECT_FAILURE(PlatformManager::loadPlugin(getTestPlugin("impostor")),
                 InvalidArgument, "already a platform named 'host'");
  EXPECT_FAILURE(PlatformManager::loadPlugin("missing.so"), DriverUnavailable,
                 "missing.so", "No such file");

  const TemporaryDirectory Directory;
  const auto Sound = must(readFile(getTestPlugin("short")));
  const PluginPath Path(Directory.getPath());
  Directory.write("streamexecutor-text.so", std::string(100, 'x'));
  Directory.write("streamexecutor-cut.so", Sound->getBuffer().take_front(2000));
  Directory.write("streamexecutor-renamed.so", Sound->getBuffer());
  std::string Foreign = Sound->getBuffer().str();
  Foreign[Foreign.find("SE_getPlugin")] = 'X';
  Directory.write("streamexecutor-foreign.so", Foreign);
  EXPECT_FAILURE(PlatformManager::getPlatformByName("text"), DriverUnavailable,
                 Directory.getPath(), "ELF");
  EXPECT_FAILURE(PlatformManager::getPlatformByName("cut"), DriverUnavailable,
                 "truncated");
  EXPECT_FAILURE(PlatformManager::getPlatformByName("renamed"),
                 DriverUnavailable, "'short', not 'renamed'");
  EXPECT_FAILURE(PlatformManager::getPlatformByName("foreign"),
                 DriverUnavailable, "SE_getPlugin");

  std::map<std::string, PlatformStatus> Listed;
  for (const PlatformStatus &Status : PlatformManager::listPlatforms())
    Listed[Status.Name] = Status;
  EXPECT_NE(Listed.at("host").Instance, nullptr);
  EXPECT_NE(Listed.at("cut").UnavailableReason.find("truncated"),
            std::string::npos);
}

TEST(Plugin, TheCurrentDirectoryIsNeverSearched) {
  const PluginPath Path(".::relative");
  for (const std::string &Directory : PlatformManager::getPluginDirectories())
    EXPECT_TRUE(llvm::sys::path::is_absolute(Directory)) << Directory;
  EXPECT_FAILURE(PlatformManager::getPlatformByName("../x"), InvalidArgument,
                 "no platform named '../x'", "host");
}

TEST(Plugin, LinkedInPlatformIsRetriedUntilItStarts) {
  static int Attempts = 0;
  auto Start = []() -> Expected<std::unique_ptr<PlatformDriver>> {
    if (Attempts++ == 0)
      return make_error(ErrorKind::DriverUnavailable, "not yet");
    return streamexecutor::host::createDriver();
  };
  ASSERT_OK(PlatformManager::registerPlatform("Mine", Start));
  EXPECT_FAILURE(PlatformManager::registerPlatform("mine", Start),
                 InvalidArgument, "already");
  EXPECT_FAILURE(PlatformManager::getPlatformByName("MINE"), DriverUnavailable,
                 "not yet");
  Platform *Started = must(PlatformManager::getPlatformByName("mine"));
  EXPECT_FAILURE(Started->getDevice(99), InvalidArgument, "no device 99");
}

} // namespace
} // namespace streamexecutor::conformance
