//===- StreamExecutor.h - All that a program needs ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_STREAMEXECUTOR_H
#define STREAMEXECUTOR_STREAMEXECUTOR_H

#include "streamexecutor/Device.h"
#include "streamexecutor/DeviceMemory.h"
#include "streamexecutor/DynamicKernel.h"
#include "streamexecutor/Error.h"
#include "streamexecutor/Event.h"
#include "streamexecutor/Graph.h"
#include "streamexecutor/HostMemory.h"
#include "streamexecutor/Kernel.h"
#include "streamexecutor/KernelSpec.h"
#include "streamexecutor/LaunchConfig.h"
#include "streamexecutor/Module.h"
#include "streamexecutor/Platform.h"
#include "streamexecutor/PlatformManager.h"
#include "streamexecutor/Stream.h"
#include "streamexecutor/TensorMap.h"

#endif // STREAMEXECUTOR_STREAMEXECUTOR_H
