//===- OpenCLPlatform.h - Every OpenCL device -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PLATFORMS_OPENCL_OPENCLPLATFORM_H
#define STREAMEXECUTOR_PLATFORMS_OPENCL_OPENCLPLATFORM_H

#include "streamexecutor/PlatformDevice.h"

namespace streamexecutor::opencl {

/// Opens libOpenCL.so.1. Only a program that links the platform in can call
/// this.
Expected<std::unique_ptr<PlatformDriver>> createDriver();

} // namespace streamexecutor::opencl

#endif // STREAMEXECUTOR_PLATFORMS_OPENCL_OPENCLPLATFORM_H
