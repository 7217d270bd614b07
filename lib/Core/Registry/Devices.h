//===- Devices.h - One DeviceImpl for each PlatformDevice -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_REGISTRY_DEVICES_H
#define STREAMEXECUTOR_LIB_CORE_REGISTRY_DEVICES_H

#include "Core/Base/DeviceImpl.h"
#include "Core/Queue/StreamImpl.h"
#include "streamexecutor-c/Backend.h"

namespace streamexecutor::detail {

/// Finds or makes the device of a backend that someone else owns.
Ref<DeviceImpl> findOrAddDevice(se_backend Backend);

/// The backend as its maker knows it.
se_backend getOriginalBackend(const DeviceImpl &Device);

Ref<DeviceImpl> addDevice(std::unique_ptr<PlatformDevice> Backend,
                          llvm::StringRef PlatformName, uint64_t ContextId = 0);

/// The live device of a borrowed context, or null.
Ref<DeviceImpl> findDevice(llvm::StringRef PlatformName, const SE_Place &Place);

/// Wraps a platform's stream.
Expected<Ref<StreamImpl>> makeStream(DeviceImpl &Device, Expected<Handle> Made,
                                     bool IsBorrowed);

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_REGISTRY_DEVICES_H
