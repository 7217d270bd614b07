//===- Plugin.cpp - A plugin in C++ ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "streamexecutor/Plugin.h"
#include "streamexecutor/platforms/host/HostPlatformDevice.h"

SE_DEFINE_PLUGIN("twin", streamexecutor::host::createDriver)
