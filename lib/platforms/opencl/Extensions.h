//===- Extensions.h - What only some drivers can tell -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_EXTENSIONS_H
#define STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_EXTENSIONS_H

#include "platforms/opencl/Loader.h"
#include "streamexecutor/PlatformTypes.h"

#include <optional>

namespace streamexecutor::opencl {

/// Sets the UUID and the PCI address, each if the driver can tell it.
void identify(cl_device_id Device, SE_DeviceProperties &Properties);

/// Gives nothing if the driver cannot tell.
std::optional<uint64_t> findFreeBytes(cl_device_id Device);

} // namespace streamexecutor::opencl

#endif // STREAMEXECUTOR_LIB_PLATFORMS_OPENCL_EXTENSIONS_H
