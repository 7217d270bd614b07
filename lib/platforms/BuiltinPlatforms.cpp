//===- BuiltinPlatforms.cpp - The platforms in every program --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Registry/BuiltinPlatforms.h"
#include "streamexecutor/platforms/dry-run/DryRun.h"
#include "streamexecutor/platforms/host/HostPlatformDevice.h"

namespace streamexecutor::detail {

std::vector<std::pair<const char *, PlatformFactory>> getBuiltinPlatforms() {
  return {{"dry-run", dryrun::createDriver}, {"host", host::createDriver}};
}

} // namespace streamexecutor::detail
