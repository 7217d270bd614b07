//===- Pins.h - Registering the program's host memory -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// All of this needs the context current.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_PINS_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_PINS_H

#include "platforms/cuda/Driver.h"

namespace streamexecutor::cuda {

/// Pins host memory. The result is null if someone else has pinned it all.
Expected<void *> pin(void *Address, size_t Bytes);

/// Undoes a pin(). The program may free the memory next, so this cannot be put
/// off, though the driver first waits for all the work in the context.
void unpin(void *Pinned);

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_PINS_H
