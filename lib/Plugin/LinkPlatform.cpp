//===- LinkPlatform.cpp - Registration at start-up ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "streamexecutor/PlatformManager.h"
#include "streamexecutor/Plugin.h"

namespace streamexecutor::detail {

void linkPlatform(const char *Name, DriverFactory Factory) {
  consumeError(PlatformManager::registerPlatform(Name, Factory));
}

} // namespace streamexecutor::detail
