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
  static DeviceDescription getHopper() { return getOrDie(parse("{}")); }
  /// Hopper, with the members that a JSON object names replaced.
  static Expected<DeviceDescription> parse(llvm::StringRef JSON) {
    auto Properties = detail::makeStruct<DeviceProperties>();
    se_dry_run_description Parsed = {sizeof(Parsed), 0, 0, 0, &Properties};
    if (Error E = detail::importError(
            se_dry_run_parse(JSON.data(), JSON.size(), &Parsed), ""))
      return E;
    return DeviceDescription{Properties, Parsed.max_threads_per_multiprocessor,
                             Parsed.max_blocks_per_multiprocessor,
                             Parsed.shared_bytes_per_multiprocessor};
  }
};

struct Operation {
  enum KindTy {
    Allocate = SE_DRY_RUN_ALLOCATE,
    Free = SE_DRY_RUN_FREE,
    Launch = SE_DRY_RUN_LAUNCH,
    Copy = SE_DRY_RUN_COPY,
    Fill = SE_DRY_RUN_FILL,
    Callback = SE_DRY_RUN_CALLBACK,
    Record = SE_DRY_RUN_RECORD,
    Wait = SE_DRY_RUN_WAIT,
    Synchronize = SE_DRY_RUN_SYNCHRONIZE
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

  void print(llvm::raw_ostream &OS) const {
    for (const Operation &Op : Operations) {
      if (Op.Stream)
        OS << "stream " << Op.Stream << ": ";
      OS << Op.Text;
      if (Op.Bytes)
        OS << ", " << Op.Bytes
           << (Op.Kind == Operation::Launch ? " shared bytes" : " bytes");
      OS << '\n';
    }
    OS << "peak device memory: " << PeakDeviceBytes << " bytes\n";
  }
};

/// A device of its own, for `Device(PlatformDevice *)`.
inline std::unique_ptr<PlatformDevice> createDevice(
    const DeviceDescription &Description = DeviceDescription::getHopper()) {
  DeviceProperties Properties = Description.Properties;
  Properties.StructSize = sizeof(Properties);
  const se_dry_run_description Given = {
      sizeof(Given), Description.MaxThreadsPerMultiprocessor,
      Description.MaxBlocksPerMultiprocessor,
      Description.SharedBytesPerMultiprocessor, &Properties};
  const se_backend Made = getOrDie(detail::ask<se_backend>(
      "createDevice", {}, se_dry_run_create_backend, &Given));
  return std::make_unique<detail::PluginDevice>(*Made.table, Made.self,
                                                /*IsOwner=*/true);
}

/// What has been asked of \p Dev, which must be a dry-run device.
inline Expected<Report> getReport(const Device &Dev) {
  // The result of createDevice() only forwards to the runtime's own device.
  Device Inner = Dev;
  if (const detail::PluginObject *Far =
          detail::PluginDevice::getPluginObject(Dev.getPlatformDevice()))
    Inner = Device(
        &detail::viewDevice({Far->getOriginalTable(), Far->getPluginSelf()}));

  Report Log;
  auto Add = [](void *To, uint32_t Kind, size_t Stream, size_t Bytes,
                const char *Text) {
    static_cast<Report *>(To)->Operations.push_back(
        {Operation::KindTy(Kind), Stream, Bytes, Text});
  };
  if (Error E = detail::importError(se_dry_run_get_report(toC(Inner), Add, &Log,
                                                          &Log.DeviceBytesInUse,
                                                          &Log.PeakDeviceBytes),
                                    ""))
    return E;
  return Log;
}

/// The platform. It has one device: Hopper, or what the file that
/// SE_DRY_RUN_DEVICE names describes. If SE_DRY_RUN_REPORT names a file, the
/// report is written there at exit.
inline Expected<std::unique_ptr<PlatformDriver>> createDriver() {
  return detail::startBuiltin("dry-run");
}

} // namespace streamexecutor::dryrun

#endif // STREAMEXECUTOR_PLATFORMS_DRY_RUN_DRYRUN_H
