//===- Devices.h - The devices of the chosen platform -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_INTEGRATIONS_MLIR_DEVICES_H
#define STREAMEXECUTOR_INTEGRATIONS_MLIR_DEVICES_H

#include "streamexecutor-c/Device.h"

namespace streamexecutor::mgpu {

/// Gives the calling thread's device, of the platform that SE_PLATFORM named
/// when the first was opened. It stays open until the process ends.
se_error *getDefaultDevice(se_device *&Out);

/// Waits for the work of each device that is open.
se_error *waitForAllDevices();

} // namespace streamexecutor::mgpu

#endif // STREAMEXECUTOR_INTEGRATIONS_MLIR_DEVICES_H
