//===- Plugin.cpp - The plugin's entry point ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "streamexecutor/Plugin.h"
#include "streamexecutor/platforms/cuda/CUDAPlatform.h"

SE_DEFINE_PLUGIN("cuda", streamexecutor::cuda::createDriver)
