//===- DryRun.h - Every check, and no work ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A dry run takes no device memory and runs no kernel, copy or callback, so it
/// never writes to the program's memory. It checks all as a real device would.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PLATFORMS_DRY_RUN_DRYRUN_H
#define STREAMEXECUTOR_PLATFORMS_DRY_RUN_DRYRUN_H

#include "streamexecutor/Device.h"
#include "streamexecutor/PlatformDevice.h"

namespace streamexecutor::dryrun {

struct DeviceDescription {
  DeviceProperties Properties;
  /// These decide occupancy. Registers are not modelled.
  uint32_t MaxThreadsPerMultiprocessor;
  uint32_t MaxBlocksPerMultiprocessor;
  uint32_t SharedBytesPerMultiprocessor;

  /// An H100 with 80 GiB.
  static DeviceDescription getHopper();
  /// Hopper, with the members that a JSON object names replaced.
  static Expected<DeviceDescription> parse(llvm::StringRef JSON);
};

struct Operation {
  enum KindTy {
    Allocate,
    Free,
    Launch,
    Copy,
    Fill,
    Callback,
    Record,
    Wait,
    Synchronize
  };
  KindTy Kind;
  /// Streams are numbered from 1 as they are made. Zero stands for none.
  size_t Stream;
  /// The bytes allocated, freed, copied or filled, or a launch's shared bytes.
  size_t Bytes;
  /// Such as "launch saxpy, grid 4x1x1, block 256x1x1".
  std::string Text;
};

struct Report {
  /// In the order of the program's calls.
  std::vector<Operation> Operations;
  size_t DeviceBytesInUse = 0;
  size_t PeakDeviceBytes = 0;

  void print(llvm::raw_ostream &OS) const;
};

/// A device of its own, for `Device(PlatformDevice *)`.
std::unique_ptr<PlatformDevice> createDevice(
    const DeviceDescription &Description = DeviceDescription::getHopper());

/// What has been asked of \p Dev, which must be a dry-run device.
Expected<Report> getReport(const Device &Dev);

/// The platform. It has one device: Hopper, or what the file that
/// SE_DRY_RUN_DEVICE names describes. If SE_DRY_RUN_REPORT names a file, the
/// report is written there at exit.
Expected<std::unique_ptr<PlatformDriver>> createDriver();

} // namespace streamexecutor::dryrun

#endif // STREAMEXECUTOR_PLATFORMS_DRY_RUN_DRYRUN_H
