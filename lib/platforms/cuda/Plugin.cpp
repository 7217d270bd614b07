//===- Plugin.cpp - The plugin's entry point ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Plugin/PluginAdapter.h"
#include "platforms/cuda/CUDADevice.h"
#include "streamexecutor/platforms/cuda/CUDAPlatform.h"

using namespace streamexecutor;

const SE_Plugin *SE_getPlugin() {
  return detail::exportPlatformOf<cuda::CUDADevice>("cuda", cuda::createDriver);
}
