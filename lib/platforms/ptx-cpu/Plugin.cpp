//===- Plugin.cpp - The ptx-cpu platform as a plugin ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "streamexecutor/Plugin.h"
#include "platforms/ptx-cpu/Runtime/PTXPlatform.h"

SE_DEFINE_PLUGIN("ptx-cpu", streamexecutor::ptxcpu::createDriver)
