//===- DryRunDevice.h - A device that only takes notes --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_DRY_RUN_DRYRUNDEVICE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_DRY_RUN_DRYRUNDEVICE_H

#include "streamexecutor/platforms/dry-run/DryRun.h"
#include <optional>

namespace streamexecutor::dryrun {

/// An H100 with 80 GiB.
DeviceDescription describeHopper();

/// That, with the members that a JSON object names replaced.
Expected<DeviceDescription> parseDescription(llvm::StringRef JSON);

std::unique_ptr<PlatformDevice>
openDevice(const DeviceDescription &Description);

/// Gives nothing unless \p Device is a dry-run device.
std::optional<Report> findReport(const PlatformDevice &Device);

Expected<std::unique_ptr<PlatformDriver>> openDriver();

} // namespace streamexecutor::dryrun

#endif // STREAMEXECUTOR_LIB_PLATFORMS_DRY_RUN_DRYRUNDEVICE_H
