//===- BuiltinPlatforms.cpp - The platforms inside the runtime ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Registry/BuiltinPlatforms.h"
#include "platforms/dry-run/DryRunDevice.h"
#include "platforms/host/HostDevice.h"
#include "streamexecutor/Plugin.h"

namespace streamexecutor::detail {

static const SE_Plugin *getDryRun() {
  SE_DETAIL_RETURN_TABLE("dry-run", dryrun::openDriver, PlatformDevice);
}

static const SE_Plugin *getHost() {
  SE_DETAIL_RETURN_TABLE("host", host::openDriver, host::HostDevice);
}

llvm::ArrayRef<const SE_Plugin *> getBuiltinPlatforms() {
  static const SE_Plugin *const Tables[] = {getDryRun(), getHost()};
  return Tables;
}

llvm::ArrayRef<const char *> getPreferredPlatforms() {
  static constexpr const char *Names[] = {"cuda", "ptx-cpu", "host"};
  return Names;
}

} // namespace streamexecutor::detail
