//===- Plugin.cpp - The opencl platform as a plugin -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "streamexecutor/platforms/opencl/OpenCLPlatform.h"

const SE_Plugin *SE_getPlugin() { return SE_getPlatform_opencl(); }
