//===- Link.cpp - Registration when linked in -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// This is linked outside the sealed platform, so it must not use LLVM.
///
//===----------------------------------------------------------------------===//

#include "streamexecutor-c/Backend.h"

extern "C" const SE_Plugin *SE_getPlatform_opencl();

/// Runs before any static object is constructed. The name may be taken already.
extern "C" __attribute__((constructor(101))) void SE_link_opencl() {
  se_error_release(se_platform_register(SE_getPlatform_opencl()));
}
