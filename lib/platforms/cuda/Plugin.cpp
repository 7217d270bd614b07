//===- Plugin.cpp - The cuda platform as a plugin -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "streamexecutor/platforms/cuda/CUDAPlatform.h"

const SE_Plugin *SE_getPlugin() { return SE_getPlatform_cuda(); }
