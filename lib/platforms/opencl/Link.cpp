//===- Link.cpp - Registration when linked in -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "streamexecutor/Plugin.h"
#include "streamexecutor/platforms/opencl/OpenCLPlatform.h"

SE_LINK_PLATFORM(opencl, "opencl", streamexecutor::opencl::createDriver)
