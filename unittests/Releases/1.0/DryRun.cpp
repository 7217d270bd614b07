//===- DryRun.cpp - Checks and reports, with no device --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// usage: dry-run DATA-DIRECTORY
///
//===----------------------------------------------------------------------===//

#include "streamexecutor/platforms/dry-run/DryRun.h"
#include "Kernels.h"

#include <algorithm>

namespace dryrun = se::dryrun;

constexpr size_t GiB = size_t{1} << 30;

static void checkDescription(const std::string &Path) {
  const dryrun::DeviceDescription Small =
      se::getOrDie(dryrun::DeviceDescription::parse(readFile(Path)));
  const se::DeviceProperties &P = Small.Properties;
  check(llvm::StringRef(P.Name) == "A small GPU" &&
        P.TotalMemoryBytes == 24 * GiB);
  check(P.ComputeCapabilityMajor == 8 && P.ComputeCapabilityMinor == 6);
  check(P.MultiprocessorCount == 10 && P.MaxBlock[1] == 256 &&
        P.MaxGrid[2] == 100);
  check(P.MaxThreadsPerBlock == 512 && P.MaxBlocksPerCluster == 0);
  check(P.MaxSharedBytesPerBlock == 49152 && P.MaxParameterBytes == 4096);
  check(Small.MaxThreadsPerMultiprocessor == 1536 &&
        Small.MaxBlocksPerMultiprocessor == 16 &&
        Small.SharedBytesPerMultiprocessor == 102400);
  check(dryrun::DeviceDescription::getHopper().Properties.TotalMemoryBytes ==
        80 * GiB);

  const std::unique_ptr<se::PlatformDevice> Backend =
      dryrun::createDevice(Small);
  const se::Device Dev(Backend.get());
  check(se::getOrDie(loadSaxpy(Dev).getOccupancy(512)) == 3);
  check(fails(Dev.allocateDeviceMemory<char>(25 * GiB),
              se::ErrorKind::OutOfMemory));

  setenv("SE_DRY_RUN_DEVICE", Path.c_str(), /*replace=*/1);
  check(openDevice("dry-run").getName() == "A small GPU");
  check(se::getOrDie(dryrun::createDriver())->getDeviceCount() == 1);
}

static void checkReport() {
  const std::unique_ptr<se::PlatformDevice> Backend = dryrun::createDevice();
  const se::Device Dev(Backend.get());
  Floats Host = {1, 2};
  {
    se::Stream S = se::getOrDie(Dev.createStream()),
               Other = se::getOrDie(Dev.createStream());
    const se::Event Ready = se::getOrDie(Dev.createEvent());
    const auto X = se::getOrDie(Dev.allocateDeviceMemory<float>(10 * GiB));
    S.thenFill(X, 0)
        .thenLaunch(256, 4, loadSaxpy(Dev), 2, X, X)
        .thenRecord(Ready);
    finish(Other.thenWait(Ready).thenCopyD2H(X, Host, 2).thenCallback([&] {
      Host.clear();
    }));
    finish(S);
    check(se::getOrDie(dryrun::getReport(Dev)).DeviceBytesInUse == 40 * GiB);
  }
  check(Host == Floats{1, 2});

  using Operation = dryrun::Operation;
  const dryrun::Report Report = se::getOrDie(dryrun::getReport(Dev));
  check(Report.PeakDeviceBytes == 40 * GiB);
  // The runtime may add operations of its own between the program's.
  auto Next = Report.Operations.begin();
  auto Find = [&](Operation::KindTy Kind) -> const Operation & {
    Next = std::find_if(Next, Report.Operations.end(),
                        [&](const Operation &Op) { return Op.Kind == Kind; });
    check(Next != Report.Operations.end());
    return *Next;
  };
  check(Find(Operation::Allocate).Stream == 0);
  check(Find(Operation::Fill).Bytes == 40 * GiB);
  check(Find(Operation::Launch).Text ==
        "launch saxpy, grid 4x1x1, block 256x1x1");
  check(Find(Operation::Record).Stream == 1);
  check(Find(Operation::Wait).Stream == 2);
  check(Find(Operation::Copy).Bytes == 2 * sizeof(float));
  check(Find(Operation::Callback).Stream == 2);
  check(Find(Operation::Synchronize).Stream == 2);
  check(Find(Operation::Free).Bytes == 40 * GiB);

  std::string Text;
  llvm::raw_string_ostream OS(Text);
  Report.print(OS);
  check(contains(OS.str(), "launch saxpy"));
  check(fails(dryrun::getReport(openDevice("host")),
              se::ErrorKind::InvalidArgument));
}

int main(int Count, char **Arguments) {
  check(Count == 2);
  checkDescription(std::string(Arguments[1]) + "/device.json");
  checkReport();
}
