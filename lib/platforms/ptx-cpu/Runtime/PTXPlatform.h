//===- PTXPlatform.h - The platform that runs PTX on the CPU ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_PTXPLATFORM_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_PTXPLATFORM_H

#include "streamexecutor/PlatformDevice.h"

namespace streamexecutor::ptxcpu {

Expected<std::unique_ptr<PlatformDriver>> createDriver();

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_PTXPLATFORM_H
