//===- Relay.cpp - A plugin in C++ ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "../Relay.h"
#include "streamexecutor/Plugin.h"
#include "streamexecutor/platforms/host/HostPlatformDevice.h"

static se::Expected<std::unique_ptr<se::PlatformDriver>> createRelayDriver() {
  return RelayDriver<Relay>::create(se::host::createDriver());
}

SE_DEFINE_PLUGIN("relay", createRelayDriver)
