//===- Main.cpp - The suite that every platform must pass -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Fixture.h"
#include "streamexecutor/platforms/host/HostPlatformDevice.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"

namespace cl = llvm::cl;

namespace streamexecutor::conformance {

static cl::OptionCategory Category("Conformance options");
static cl::list<std::string>
    PlatformNames("platform", cl::cat(Category),
                  cl::desc("Test this platform, not all that are found"));
static cl::list<std::string>
    PluginPaths("plugin", cl::cat(Category),
                cl::desc("Test the plugin at this path"));

std::vector<Target> getTargets() {
  std::vector<std::string> Names(PlatformNames.begin(), PlatformNames.end());
  for (const std::string &Path : PluginPaths)
    Names.push_back(getOrDie(PlatformManager::loadPlugin(Path))->getName());
  if (Names.empty())
    for (const PlatformStatus &Status : PlatformManager::listPlatforms())
      Names.push_back(Status.Name);

  std::vector<Target> Targets;
  for (const std::string &Name : Names) {
    Expected<Platform *> Found = PlatformManager::getPlatformByName(Name);
    if (Found) {
      for (size_t I = 0; I < (*Found)->getDeviceCount(); ++I)
        Targets.push_back({(*Found)->getName(), I, ""});
      continue;
    }
    ErrorDetails Failure = consumeAndGetDetails(Found.takeError());
    if (Failure.Kind != ErrorKind::DriverUnavailable)
      dieIfError(make_error(Failure));
    Targets.push_back({Name, 0, Failure.Cause});
  }
  return Targets;
}

std::string getTargetName(const testing::TestParamInfo<Target> &Info) {
  std::string Name =
      Info.param.PlatformName + '_' + std::to_string(Info.param.Ordinal);
  std::replace_if(
      Name.begin(), Name.end(), [](char C) { return !llvm::isAlnum(C); }, '_');
  return Name;
}

void DeviceTest::SetUp() {
  if (!GetParam().SkipReason.empty())
    GTEST_SKIP() << GetParam().SkipReason;
  Dev = must(must(PlatformManager::getPlatformByName(GetParam().PlatformName))
                 ->getDevice(GetParam().Ordinal));
  S = makeStream();
}

void RunningTest::SetUp() {
  SKIP_UNLESS(runsWork());
  DeviceTest::SetUp();
}

Device DeviceTest::getOtherDevice() const {
  Platform *Own =
      must(PlatformManager::getPlatformByName(GetParam().PlatformName));
  if (Own->getDeviceCount() > 1)
    return must(Own->getDevice(GetParam().Ordinal ? 0 : 1));
  static auto *Stranger = new streamexecutor::host::HostPlatformDevice(7);
  return Device(Stranger);
}

llvm::StringRef DeviceTest::getImage() const {
  return takes(SE_IMAGE_PTX)        ? KernelsPTX
         : takes(SE_IMAGE_OPENCL_C) ? KernelsOpenCL
                                    : "";
}

} // namespace streamexecutor::conformance

int main(int Count, char **Arguments) {
  using namespace streamexecutor::conformance;
  // GoogleTest lists the devices as it starts, so the options are read first.
  std::vector<const char *> Ours;
  std::copy_if(Arguments, Arguments + Count, std::back_inserter(Ours),
               [](llvm::StringRef A) { return !A.consume_front("--gtest_"); });
  cl::HideUnrelatedOptions(Category);
  cl::ParseCommandLineOptions(
      static_cast<int>(Ours.size()), Ours.data(),
      "Checks platforms against StreamExecutor's guarantees.\nIt also takes "
      "GoogleTest's options.\n");
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  testing::InitGoogleTest(&Count, Arguments);
  return RUN_ALL_TESTS();
}
