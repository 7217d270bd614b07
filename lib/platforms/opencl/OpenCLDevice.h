//===- OpenCLDevice.h - One device in one context ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_OPENCLDEVICE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_OPENCLDEVICE_H

#include "platforms/opencl/Loader.h"
#include "streamexecutor/PlatformDevice.h"

namespace streamexecutor::opencl {

/// The result holds its own reference to \p Context.
Expected<std::unique_ptr<PlatformDevice>>
openInContext(cl_context Context, cl_device_id Device, uint32_t Ordinal);

} // namespace streamexecutor::opencl

#endif // STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_OPENCLDEVICE_H
