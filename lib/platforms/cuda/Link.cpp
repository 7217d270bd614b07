//===- Link.cpp - Registration when linked in -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "streamexecutor/Plugin.h"
#include "streamexecutor/platforms/cuda/CUDAPlatform.h"

SE_LINK_PLATFORM(cuda, "cuda", streamexecutor::cuda::createDriver)
